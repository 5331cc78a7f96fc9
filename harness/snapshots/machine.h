// A machine as the commands take it: this one, or a snapshot of another.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "harness/results/run.h"
#include "perfrig/kernel/sysfs.h"
#include "perfrig/topology/topology.h"

namespace perfrig::harness {

struct Machine {
  // The path as it was given; none for this machine.
  std::optional<std::string> snapshot;
  std::unique_ptr<Sysfs> sysfs;
  Topology topology;
};

// Throws InputError, naming the snapshot.
Machine open_machine(const std::optional<std::string>& snapshot);

// The CPUs of a -C `list`, with a note in the run if some are offline. Throws as
// add_machine_summary() does.
CpuMap requested_cpus(const std::string& list, const Machine& machine, Run& run);

// perf's -a and -C.
struct CpuScope {
  bool system_wide = false;
  std::optional<std::string> list;
};

// Fills the run's `machine`, and notes what its reader could mistake. Throws InputError for a list
// that is malformed, or has a CPU that the machine lacks or none that is online.
void add_machine_summary(Run& run, const Machine& machine, const CpuScope& scope = {});

}  // namespace perfrig::harness
