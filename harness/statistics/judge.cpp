#include "harness/statistics/judge.h"

#include <algorithm>
#include <cmath>

namespace perfrig::harness {

Thresholds thresholds_for(double change) {
  return {.change = change, .unchanged = std::max(Thresholds{}.unchanged, change + 0.03)};
}

Outcome judge(const std::optional<Bounds>& interval, const Thresholds& thresholds) {
  if (!interval) return Outcome::kInconclusive;
  const auto [low, high] = *interval;
  if (low > 1 + thresholds.change) return Outcome::kRegressed;
  if (high < 1 / (1 + thresholds.change)) return Outcome::kImproved;
  if (high < 1 + thresholds.unchanged && low > 1 / (1 + thresholds.unchanged)) {
    return Outcome::kUnchanged;
  }
  return Outcome::kInconclusive;
}

Outcome judge_exact(double subject, double against) {
  if (subject == against) return Outcome::kUnchanged;
  return subject > against ? Outcome::kRegressed : Outcome::kImproved;
}

std::optional<double> detectable_change(const RatioEstimate& estimate,
                                        const Thresholds& thresholds) {
  if (!estimate.interval || (*estimate.interval)[0] <= 0) return std::nullopt;
  const auto [low, high] = *estimate.interval;
  return (1 + thresholds.change) * std::sqrt(high / low) - 1;
}

}  // namespace perfrig::harness
