// Runs strategies in the simulator: exact system calls and predicted IPIs, never a time.
#pragma once

#include "harness/results/results.h"
#include "harness/results/scenario.h"
#include "perfrig/cpumap/cpu_map.h"

namespace perfrig::harness {

// A scenario counts on the lowest CPUs of `online`, or of a machine of its own size if that is
// empty. A busy CPU is taken at its worst: it runs a thread of ours only if the caller waits for
// that.
Results measure_on_sim(const Scenario& scenario, const CpuMap& online, std::uint64_t seed);

}  // namespace perfrig::harness
