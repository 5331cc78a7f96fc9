// The searches behind find_noisy_shifts(). They work on a scale on which noise adds: the logarithm,
// for a positive series.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "harness/statistics/shifts.h"

namespace perfrig::harness {

struct ScaledSeries {
  std::span<const double> values;
  // The least difference of levels that is reported.
  double least_shift = 0;
  // A floor for the noise, which a coarse timer would put at 0.
  double least_deviation = 0;

  // The median of the points from `begin` up to `end`.
  double level(std::size_t begin, std::size_t end) const;
  // Appends those points, less `level`.
  void add_residuals(std::vector<double>& residuals, std::size_t begin, std::size_t end,
                     double level) const;
};

// Sudden changes. Levels and deviations are on the series' scale; `gone` is not yet set.
std::vector<Shift> search_steps(const ScaledSeries& series);

// Whether a straight line fits the points around a step, from `begin` up to `end`, better than the
// step does. A fast drift is first seen as a flight of steps.
bool is_gradual(const ScaledSeries& series, const Shift& step, std::size_t begin, std::size_t end);

// Changes too slow or too small for search_steps(), between two of its steps.
std::vector<Shift> search_drifts(const ScaledSeries& series, std::size_t begin, std::size_t end);

}  // namespace perfrig::harness
