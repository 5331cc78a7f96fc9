// Finds how many operations on each CPU make it cheaper to move there than to interrupt it.
#pragma once

#include <optional>
#include <span>

#include "harness/measure/strategies/host_stage.h"
#include "harness/results/run.h"

namespace perfrig::harness {

// Times read passes of growing size on `cpus` CPUs, from afar and by moving, under one load.
void measure_break_even(const HostStage& stage, int cpus, const std::string& load,
                        std::optional<int> pairs, Run& run);

// Where the time of moving, as a ratio to that from afar, falls through 1. `verdicts` are in
// ascending order of operations, which their keys give as events.
BreakEven find_break_even(std::span<const Verdict> verdicts);

}  // namespace perfrig::harness
