// Finds how many operations on each CPU make it cheaper to move there than to interrupt it.
#pragma once

#include <span>

#include "harness/compare/strategies/on_host.h"
#include "harness/results/results.h"

namespace perfrig::harness {

// Times read passes of growing size on `cpus` CPUs, from afar and by moving, under one load.
Results measure_break_even(const PreparedHost& host, int cpus, Load load, const HostRounds& rounds);

// Where the time of moving, as a ratio to that from afar, falls through 1. `verdicts` are in
// ascending order of operations, which their keys give as events.
BreakEven find_break_even(std::span<const Verdict> verdicts);

}  // namespace perfrig::harness
