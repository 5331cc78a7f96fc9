// Gates a sweep on a stored one. Times of different runs are never compared, only each strategy's
// time as a ratio to naive's in its own run.
#pragma once

#include <string>

#include "harness/results/run.h"

namespace perfrig::harness {

// The ratio of two different strategies moves with the state of the machine by more than the
// intervals of one run show, so by default only a change of this size counts.
inline constexpr double kBaselineThreshold = 0.25;

// Throws InputError if `path` is not the run file of a comparison of strategies.
Run load_sweep_baseline(const std::string& path);

// The gates on `run`: a verdict for exact counts and for time ratios, and a failed check for rows
// that are gone. If no row can be judged, the one gate is inconclusive.
Results judge_against_baseline(Run baseline, double threshold, const Run& run);

}  // namespace perfrig::harness
