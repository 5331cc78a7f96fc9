// Changes so large that a few points show them: in a series' first nights, and in its last.
#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/statistics/noise.h"
#include "harness/statistics/shift_search.h"

namespace perfrig::harness {
namespace {

// One point alone may be a wild one.
constexpr std::size_t kFewestEarlyPoints = 2;
// Repetitions show the noise at once, so that this many points will do on the new level.
constexpr std::size_t kFewestRepeatedPoints = 3;
constexpr std::size_t kFewestSuspectBaseline = 3;
constexpr std::size_t kSuspectBaseline = 160;
constexpr std::size_t kLongestSuspect = 12;
// In deviations. A few points often agree by chance, so they must be left further behind.
constexpr double kEarlyDistance = 8;
constexpr double kEarlyDistancePenalty = 24;
// A few points are never taken to be quieter than this many times the series' least deviation.
constexpr double kLeastEarlyNoise = 3;

// A series that never moved would give an infinite one.
constexpr double kHighestScore = 1000;

double early_distance(std::size_t points) {
  const auto count = static_cast<double>(points);
  return kEarlyDistance + kEarlyDistancePenalty / count / std::sqrt(count);
}

double least_early_deviation(const ScaledSeries& series, std::size_t begin, std::size_t end) {
  return std::max(kLeastEarlyNoise * series.least_deviation, series.spread(begin, end));
}

Shift early_step_at(const ScaledSeries& series, std::size_t start, std::size_t end) {
  return {.start = start,
          .raised = end - 1,
          .before = series.level(0, start),
          .after = series.level(start, end)};
}

std::optional<Shift> test_early_step(const ScaledSeries& series, std::size_t start,
                                     std::size_t end) {
  Shift step = early_step_at(series, start, end);
  const double size = std::abs(step.after - step.before);
  if (size < series.least_shift) return std::nullopt;
  std::vector<double> residuals;
  series.add_residuals(residuals, 0, start, step.before);
  series.add_residuals(residuals, start, end, step.after);
  const auto strays = [&](double residual) { return std::abs(residual) > size / 3; };
  // One wild point is let pass, but not among the few that tell the old level or the date.
  const std::size_t telling = start > kFewestSuspectBaseline ? start - 1 : 0;
  if (std::ranges::count_if(residuals, strays) > (end < kLeastNoisyPoints ? 0 : 1) ||
      std::ranges::any_of(std::span(residuals).subspan(telling, start + 1 - telling), strays)) {
    return std::nullopt;
  }
  // Nor one at the other level, which makes that a second mode.
  for (std::size_t at = 0; at < end; ++at) {
    const double other = at < start ? step.after : step.before;
    if (!strays(series.values[at] - other)) return std::nullopt;
  }
  const NoiseModel noise(std::move(residuals), least_early_deviation(series, 0, end));
  step.deviation = noise.deviation();
  step.score = std::min(size / step.deviation / noise.error(start, end - start), kHighestScore);
  return size >= early_distance(end) * step.deviation ? std::optional(step) : std::nullopt;
}

// The points before `start` have no one level, as when two steps came in the first week. The later
// ones must then show the noise alone, and the step must be twice as far out.
std::optional<Shift> test_step_without_baseline(const ScaledSeries& series, std::size_t start,
                                                std::size_t end) {
  if (start < kFewestSuspectBaseline || end < start + kLeastBaseline) return std::nullopt;
  Shift step = early_step_at(series, start, end);
  const double size = std::abs(step.after - step.before);
  if (size < series.least_shift) return std::nullopt;
  std::vector<double> residuals;
  series.add_residuals(residuals, start, end, step.after);
  const NoiseModel noise(std::move(residuals), least_early_deviation(series, 0, end));
  step.deviation = noise.deviation();
  if (size < 2 * early_distance(end - start) * step.deviation) return std::nullopt;
  const auto is_off = [&](double value) {
    return std::abs(value - step.after) > kEarlyDistance / 2 * step.deviation;
  };
  const auto is_back = [&](double value) {
    return (step.rose() ? step.after - value : value - step.after) > size / 3;
  };
  const std::span<const double> earlier = series.values.first(start);
  const std::span<const double> later = series.values.subspan(start, end - start);
  if (!std::ranges::all_of(earlier, is_off) || is_off(later.front()) ||
      2 * std::ranges::count_if(earlier, is_back) <= std::ssize(earlier) ||
      std::ranges::any_of(later, is_back)) {
    return std::nullopt;
  }
  step.score = std::min(size / step.deviation / noise.error(start, end - start), kHighestScore);
  return step;
}

}  // namespace

std::optional<Shift> search_early_step(const ScaledSeries& series) {
  const std::size_t last = std::min(series.values.size(), 2 * kLeastNoisyPoints);
  for (std::size_t end = kFewestEarlyPoints + kFewestRepeatedPoints; end <= last; ++end) {
    if (end < kLeastNoisyPoints && series.spread(0, end) == 0) continue;
    for (std::size_t start = kFewestEarlyPoints;
         start < kLeastBaseline && start + kFewestRepeatedPoints <= end; ++start) {
      if (std::optional<Shift> step = test_early_step(series, start, end)) return step;
    }
    for (std::size_t start = 0; start < kLeastBaseline && end >= kLeastNoisyPoints; ++start) {
      if (std::optional<Shift> step = test_step_without_baseline(series, start, end)) return step;
    }
  }
  return std::nullopt;
}

std::optional<Shift> search_suspect(const ScaledSeries& series, std::size_t begin,
                                    double deviation) {
  const std::size_t end = series.values.size();
  // The longest run of gross points that reaches the end.
  for (std::size_t start = std::max(begin + 1, end - std::min(end, kLongestSuspect)); start < end;
       ++start) {
    const std::size_t first = std::max(begin, start - std::min(start, kSuspectBaseline));
    const std::size_t points = start - first;
    const double level = series.level(first, start);
    const double sign = series.values.back() > level ? 1 : -1;
    if (sign * (series.values[start] - level) < series.least_shift) continue;
    const bool few = points < kLeastBaseline;
    const bool unknown = few && deviation == 0;
    if (unknown && points < kFewestSuspectBaseline && series.spread(first, start) == 0) continue;
    std::vector<double> residuals;
    series.add_residuals(residuals, first, start, level);
    const NoiseModel noise(std::move(residuals),
                           unknown ? least_early_deviation(series, first, start)
                                   : std::max(series.least_deviation, few ? deviation : 0));
    const auto is_gross = [&](std::size_t at) {
      const double distance = sign * (series.values[at] - level);
      // Repetitions that reach back to the old level show a bad night, and no new level.
      return distance >= std::max(series.least_shift, 2 * series.spread(at, at + 1)) &&
             noise.is_gross(sign * distance) &&
             (!unknown || distance >= early_distance(points) * noise.deviation());
    };
    std::size_t at = start;
    while (at < end && is_gross(at)) ++at;
    if (at < end) continue;
    const double after = series.level(start, end);
    return Shift{.start = start,
                 .raised = start,
                 .before = level,
                 .after = after,
                 .deviation = noise.deviation(),
                 .score = std::min(std::abs(after - level) / noise.deviation(), kHighestScore),
                 .suspect = true};
  }
  return std::nullopt;
}

}  // namespace perfrig::harness
