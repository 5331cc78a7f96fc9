// How well a step explains a series' points, and where it most likely starts.
#pragma once

#include <cstddef>

#include "harness/statistics/noise.h"
#include "harness/statistics/shift_search.h"

namespace perfrig::harness {

// What the points before a possible step were like.
struct StepBaseline {
  double level;
  // Of the current level alone. The noise is measured further back, past earlier steps.
  std::size_t points;
  NoiseModel noise;
};

// How much better the new level explains a value than the old one does.
double gain_of(const Shift& step, const NoiseModel& noise, double value);

// The logarithm of the odds for the step, against a machine that wanders.
double log_odds_of(const ScaledSeries& series, const StepBaseline& baseline, const Shift& step);

// The step at that start, from `first` on, which has the least expected error. `noise` is that
// before its present start, and `earlier` the baseline before `first`.
Shift dated(const ScaledSeries& series, Shift step, const NoiseModel& noise, std::size_t first,
            const StepBaseline& earlier);

}  // namespace perfrig::harness
