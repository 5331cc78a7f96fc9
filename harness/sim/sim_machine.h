// All that the simulated kernel knows about the machine that it runs on.
#pragma once

#include <optional>
#include <vector>

#include "harness/sim/faults.h"
#include "harness/sim/rates.h"
#include "harness/sim/sim_pmu.h"
#include "perfrig/kernel/kernel.h"
#include "perfrig/kernel/sysfs.h"

namespace perfrig::harness {

enum class SimClock : std::uint8_t {
  // Time passes only in run_for().
  kByHand,
  // Also a step at a time, whenever a program is about to find that none has passed.
  kByCalls,
};

struct SimMachine {
  CpuMap online;
  // If empty, the online CPUs.
  CpuMap possible;
  // The CPUs that the process may run on; if empty, all.
  CpuMap cpuset;
  // Of each PMU of a bare machine other than the software ones. With none, their events do not
  // exist.
  std::size_t hardware_counters = 4;
  // Applies if set; otherwise the user is privileged.
  std::optional<int> paranoid;
  DescriptorLimit descriptors{1 << 30, 1 << 30};
  bool refuses_group_read_with_inherit = false;

  // A machine without any is bare, which is all that the strategies need: every type is a PMU, and
  // counts by SimulatedKernel::rate().
  std::vector<SimPmu> pmus;
  // It holds a counter for cycles on each CPU.
  bool nmi_watchdog = false;
  SimClock clock = SimClock::kByHand;
  // A later one for the same event wins.
  std::vector<SimRate> rates;
  // Add them with add_fault().
  std::vector<RefusedOpen> refused;
  std::vector<PinnedInError> in_error;
  std::vector<GoesOffline> going_offline;
};

// The machine of a snapshot, with a privileged user. Throws InputError, naming the file, if the
// snapshot has no CPU or a malformed file.
SimMachine simulated_machine(const Sysfs& sysfs);

// Throws InputError if it cannot happen on this machine.
void add_fault(SimMachine& machine, const SimFault& fault);

// Of a kernel's machine after a run: a sentence for each fault that the run did not meet.
std::vector<std::string> missed_faults(const SimMachine& machine);

}  // namespace perfrig::harness
