// What each phase of one run cost, for any subject in any place, and its rows.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "harness/results/measurement.h"

namespace perfrig::harness {

struct PhaseCost {
  // By name, as strace spells it.
  std::map<std::string, std::uint64_t, std::less<>> calls;
  // Whatever else was measured, such as IPIs and time.
  std::map<Quantity, double> figures;
};

// Without the total.
using CostByPhase = std::map<Phase, PhaseCost>;

// Rows that differ from `key` in phase and metric, with a sample from each run: for the five
// phases, for their total, and for start-up if the runs have it. A figure has a row where every run
// has it, and a total if all five phases do. Runs without any call have no rows of calls.
std::vector<Measurement> cost_rows(std::span<const CostByPhase> runs, const Key& key);

// The row whose value is the median of `samples`.
Measurement row_of_samples(Key key, std::vector<double> samples);

}  // namespace perfrig::harness
