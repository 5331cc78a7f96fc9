// From the options to what will be counted, and where. Topology, PMUs and metrics are read only if
// the options need them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/stat/cgroups.h"
#include "harness/stat/options.h"
#include "perfrig/kernel/executor.h"
#include "perfrig/kernel/kernel.h"
#include "perfrig/metrics/plan.h"
#include "perfrig/topology/topology.h"

namespace perfrig::harness {

struct StatMachine {
  // PMUs and topology: the tree that SYSFS_PATH names.
  const Sysfs& described;
  // Online CPUs and tracepoints, which must be the kernel's own, and the topology if `described`
  // has none.
  const Sysfs& actual;
  Kernel& kernel;
  Executor& executor;
};

struct StatSetup {
  EventList events;
  std::vector<BoundMetric> metrics;
  // If it names no CPU and no thread, each run's workload is counted.
  Target target;
  StatCgroups cgroups;
  // Only if an event or the rows need it.
  std::optional<Topology> topology;
  // Only for rows by thread: "name-id", by id.
  std::map<pid_t, std::string> thread_labels;
  // What is counted, for the heading.
  std::string subject;
  std::vector<std::string> notes;

  bool counts_workload() const { return target.cpus.empty() && target.threads.empty(); }
};

// Throws InputError, and Unavailable if the machine does not say what the options need.
StatSetup prepare_stat(const StatOptions& options, const StatMachine& machine);

// The rows' sites. Never empty, since tool events have no site and yet need a row.
std::vector<Aggregate> stat_aggregates(const StatSetup& setup, const StatOptions& options,
                                       const std::vector<Site>& sites);

// Limits to user space the events that name no privilege level, and adds ":u" to their names.
// Gives whether there were any.
bool leave_out_kernel(EventList& events);

}  // namespace perfrig::harness
