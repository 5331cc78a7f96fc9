// Chooses the points of each series that go into a run file, which must stay small enough to read.
#pragma once

#include <cstddef>
#include <span>

#include "harness/results/tracked_series.h"

namespace perfrig::harness {

inline constexpr std::size_t kMostPlotPoints = 400;

// Leaves at most `most` points: the first, the last, and the lowest and highest of each stretch
// between, so that steps and spikes still show.
void thin_plot(TrackedSeries& series, std::size_t most);

}  // namespace perfrig::harness
