// Runs scenarios on this machine's kernel. Each round runs every side once, in random order, so
// that any two of them form pairs.
#pragma once

#include <optional>
#include <span>

#include "harness/compare/builds/subject.h"
#include "harness/compare/strategies/prepared_host.h"
#include "harness/compare/strategies/ratios.h"
#include "harness/results/results.h"
#include "harness/results/scenario.h"

namespace perfrig::harness {

struct HostRounds {
  // By default as many as the intervals need, and more where a round is cheap.
  std::optional<int> pairs;
  bool warm_up = true;
  // Decides the order within each round.
  std::uint64_t seed = 1;
  double error_rate = kSweepErrorRate;
};

Results measure_on_host(const std::vector<Scenario>& scenarios, std::span<const Subject> builds,
                        const PreparedHost& host, const HostRounds& rounds);

// The first side's trial, `count` times, without probes: what strace is shown.
void run_untimed(const Scenario& scenario, const PreparedHost& host, int count);

// The `strace -c` table of a separate, untimed run for each side.
Results strace_tables(const Scenario& scenario, std::span<const Subject> builds,
                      const PreparedHost& host);

}  // namespace perfrig::harness
