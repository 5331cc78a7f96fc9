// Whether perf tooling can be trusted on a machine.
#pragma once

#include "harness/check/machine/workloads.h"
#include "harness/results/run.h"
#include "harness/snapshots/machine.h"

namespace perfrig::harness::machine_checks {

// The machine's summary and every check. The known workloads run on `live`, unless the machine is a
// snapshot: then they are skipped. If no counter can be opened, the run is unfinished.
Results verify_machine(const Machine& machine, const LiveMachine& live);

}  // namespace perfrig::harness::machine_checks
