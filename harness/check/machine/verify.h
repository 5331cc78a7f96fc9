// Whether perf tooling can be trusted on a machine.
#pragma once

#include "harness/check/machine/requirements.h"
#include "harness/check/machine/workloads.h"
#include "harness/snapshots/machine.h"

namespace perfrig::harness::machine_checks {

// Holds a machine's sysfs against itself: one check for each rule.
Results check_consistency(const Sysfs& sysfs, const Topology& topology, const std::string& subject);

// In the order in which they run.
std::vector<Workload> all_workloads();

// The machine's summary and every check. The known workloads run on `live`, unless the machine is a
// snapshot: then they are skipped. If no counter can be opened, the run is unfinished.
Results verify_machine(const Machine& machine, const LiveMachine& live,
                       const Requirements& required = {});

}  // namespace perfrig::harness::machine_checks
