// Runs cells on this machine's kernel. Each round runs every contender once, in random order, so
// that any two of them form pairs.
#pragma once

#include <optional>

#include "harness/measure/strategies/cell.h"
#include "harness/measure/strategies/host_stage.h"
#include "harness/results/run.h"

namespace perfrig::harness {

struct HostRounds {
  // By default as many as the intervals need, and more where a round is cheap.
  std::optional<int> pairs;
  bool warm_up = true;
};

// Adds rows and verdicts to `run`, cell by cell. The order comes from the run's seed.
void measure_on_host(const std::vector<SweepCell>& cells, const HostStage& stage,
                     const HostRounds& rounds, Run& run);

// The first contender's trial, `count` times, without probes: what strace is shown.
void run_untimed(const SweepCell& cell, const HostStage& stage, int count);

// Attaches the `strace -c` table of a separate, untimed run for each side of each cell.
void attach_strace_tables(const std::vector<SweepCell>& cells, Run& run);

}  // namespace perfrig::harness
