// Whether perf tooling can be trusted on a machine.
#pragma once

#include "harness/checks/machine/workloads.h"
#include "harness/results/run.h"
#include "harness/snapshots/machine.h"

namespace perfrig::harness::machine_checks {

// Adds the machine's summary and every check to `run`. The known workloads run on `live`, unless
// the machine is a snapshot: then they are skipped. False if they should have run, but no counter
// could be opened: the run then says nothing about perf.
bool verify_machine(const Machine& machine, const LiveMachine& live, Run& run);

}  // namespace perfrig::harness::machine_checks
