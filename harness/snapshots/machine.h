// A machine as the commands take it: this one, or a snapshot of another.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "harness/results/results.h"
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

// perf's -a and -C.
struct CpuScope {
  bool system_wide = false;
  std::optional<std::string> list;
};

struct RequestedCpus {
  // None without -C.
  std::optional<CpuMap> cpus;
  // If some are offline.
  std::vector<std::string> notes;
};

// Throws InputError for a list that is malformed, or has a CPU that the machine lacks or none that
// is online.
RequestedCpus requested_cpus(const CpuScope& scope, const Machine& machine);

// The `machine`, and notes on what its reader could mistake.
Results machine_summary(const Machine& machine, const CpuScope& scope = {});

}  // namespace perfrig::harness
