// The one rule that turns the interval of a cost's ratio into an outcome.
#pragma once

#include <optional>

#include "harness/statistics/interval.h"
#include "harness/statistics/outcome.h"

namespace perfrig::harness {

// Fractions. Downwards they apply to the inverse ratio, so that swapping the sides swaps
// regressed and improved and nothing else.
struct Thresholds {
  // Regressed or improved: the whole interval lies beyond this.
  double change = 0.02;
  // Unchanged: the interval rules this out, either way.
  double unchanged = 0.05;
};

// For a user's threshold. `unchanged` is 5%, or 3 points above `change` if that is more: with no
// gap between the two, a ratio at the threshold could never be decided.
Thresholds thresholds_for(double change);

// Inconclusive if neither threshold is met, or there is no interval.
Outcome judge(const std::optional<Bounds>& interval, const Thresholds& thresholds = {});

// For costs that have no noise: any difference counts.
Outcome judge_exact(double subject, double against);

// The least rise, as a fraction, that would be called regressed with an interval of this width.
std::optional<double> detectable_change(const RatioEstimate& estimate,
                                        const Thresholds& thresholds);

}  // namespace perfrig::harness
