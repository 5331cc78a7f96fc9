// Sums up a live machine's checks as what works there.
#pragma once

#include "harness/check/machine/workloads.h"
#include "harness/results/capability.h"
#include "harness/results/platform.h"

namespace perfrig::harness::machine_checks {

// For each core PMU that this user can count with.
std::vector<PmuCounters> count_counters(const LiveMachine& machine);

// One of each kind, in their order. `rules` are the checks of sysfs and `workloads` the rest.
std::vector<Capability> capabilities_of(const std::vector<Check>& rules,
                                        const std::vector<Check>& workloads,
                                        const std::vector<PmuCounters>& pmus,
                                        Hypervisor hypervisor);

// Gives them to the machine of `results`, unless the run was stopped.
void add_capabilities(const std::vector<Check>& rules, const LiveMachine& live, Results& results);

}  // namespace perfrig::harness::machine_checks
