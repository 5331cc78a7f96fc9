// Runs an unmodified program against the simulated kernel. docs/simulating.md says what it sees.
#pragma once

#include <string>
#include <vector>

#include "harness/sim/serve/call_log.h"
#include "harness/sim/sim_machine.h"
#include "harness/system/process.h"

namespace perfrig::harness {

struct Served {
  Finished finished;
  CostByPhase costs;
  // Empty unless it was asked for.
  std::vector<ServedCall> trace;
  // Events that were still open when their process ended.
  std::size_t unclosed_events = 0;
  // What the program asked for and was refused, because the simulator cannot do it.
  std::vector<std::string> refusals;
  std::vector<std::string> missed_faults;
  // What was not predicted, and where the program may have seen the host in place of the machine.
  std::vector<std::string> notes;
};

enum class Tracing { kOff, kOn };

// `sysfs` is what the program finds under /sys. Whatever the command leaves running is killed when
// it ends. Several threads may call this at once. Throws as run_command() does, and Unavailable if
// this kernel or container offers no seccomp listener.
Served serve(Command command, const Sysfs& sysfs, SimMachine machine,
             Tracing tracing = Tracing::kOff);

}  // namespace perfrig::harness
