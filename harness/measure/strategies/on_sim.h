// Runs cells in the simulator: exact system calls and predicted IPIs, never a time.
#pragma once

#include "harness/measure/strategies/cell.h"
#include "harness/results/run.h"

namespace perfrig::harness {

// A cell counts on the lowest CPUs of `online`, or of a machine of its own size if that is empty.
// A busy CPU is taken at its worst: it runs a thread of ours only if the caller waits for that.
void measure_on_sim(const std::vector<SweepCell>& cells, const CpuMap& online, Run& run);

}  // namespace perfrig::harness
