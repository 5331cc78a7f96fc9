#include <algorithm>
#include <cmath>
#include <optional>

#include "harness/statistics/noise.h"
#include "harness/statistics/shift_search.h"

namespace perfrig::harness {
namespace {

// Lengths, in points: of each of the two stretches compared, and between one test and the next.
constexpr std::size_t kShortestDriftWindow = 12;
constexpr std::size_t kLongestDriftWindow = 40;
constexpr std::size_t kDriftStride = 3;
constexpr double kDriftScore = 5;

// Sets the newest points of a stretch against its oldest. The oldest never move, as a sliding
// baseline would, so any drift that goes on is caught in the end.
std::optional<Shift> test_drift(const ScaledSeries& series, std::size_t begin, std::size_t end,
                                std::size_t window) {
  const double before = series.level(begin, begin + window);
  const double after = series.level(end - window, end);
  if (std::abs(after - before) < series.least_shift) return std::nullopt;
  std::vector<double> residuals;
  series.add_residuals(residuals, begin, begin + window, before);
  series.add_residuals(residuals, end - window, end, after);
  const NoiseModel noise(std::move(residuals), series.least_deviation);
  double sum = 0;
  for (std::size_t i = 0; i < window; ++i) {
    sum += noise.score(series.values[end - window + i] - before) -
           noise.score(series.values[begin + i] - before);
  }
  const double score =
      (after > before ? sum : -sum) / static_cast<double>(window) / noise.error(window, window);
  if (score < kDriftScore * (1 + 3 / static_cast<double>(window))) return std::nullopt;
  return Shift{.kind = ShiftKind::kDrift,
               .raised = end - 1,
               .before = before,
               .after = after,
               .deviation = noise.deviation(),
               .score = score};
}

double winsorized(double value, const Shift& shift) {
  const double margin = 3 * shift.deviation;
  return std::clamp(value, std::min(shift.before, shift.after) - margin,
                    std::max(shift.before, shift.after) + margin);
}

// Fits a ramp, and a step, from each possible start, and keeps the one that explains most.
void place_drift(const ScaledSeries& series, std::size_t begin, Shift& drift) {
  const std::size_t end = drift.raised + 1;
  const auto value_at = [&](std::size_t at) { return winsorized(series.values[at], drift); };
  const auto count = static_cast<double>(end - begin);
  double mean = 0;
  for (std::size_t at = begin; at < end; ++at) mean += value_at(at) / count;

  double step_product = 0;
  double ramp_product = 0;
  double most = -1;
  for (std::size_t start = end - 1; start > begin; --start) {
    step_product += value_at(start) - mean;
    ramp_product += step_product;
    const auto n = static_cast<double>(end - start);
    const double ramp_sum = n * (n + 1) / 2;
    const double by_step = step_product * step_product / (n - n * n / count);
    const double by_ramp =
        ramp_product * ramp_product / (ramp_sum * (2 * n + 1) / 3 - ramp_sum * ramp_sum / count);
    if (std::max(by_step, by_ramp) > most) {
      most = std::max(by_step, by_ramp);
      drift.start = start;
      drift.kind = by_step > by_ramp ? ShiftKind::kStep : ShiftKind::kDrift;
    }
  }
}

}  // namespace

bool is_gradual(const ScaledSeries& series, const Shift& step, std::size_t begin, std::size_t end) {
  begin = std::max(begin, step.start - std::min(step.start, kLongestDriftWindow));
  end = std::min(end, step.start + kLongestDriftWindow);
  const auto count = static_cast<double>(end - begin);
  const double share = static_cast<double>(end - step.start) / count;
  double line_product = 0;
  double step_product = 0;
  for (std::size_t at = begin; at < end; ++at) {
    const double value = winsorized(series.values[at], step);
    line_product += value * (static_cast<double>(at - begin) - (count - 1) / 2);
    step_product += value * ((at >= step.start ? 1 : 0) - share);
  }
  return line_product * line_product / (count * (count * count - 1) / 12) >
         step_product * step_product / (count * share * (1 - share));
}

std::vector<Shift> search_drifts(const ScaledSeries& series, const NoiseRises& rises,
                                 std::size_t begin, std::size_t end) {
  std::vector<Shift> drifts;
  for (std::size_t now = begin + 2 * kShortestDriftWindow; now <= end; now += kDriftStride) {
    // A second mode moves the median, and has been reported as what it is.
    begin = std::max(begin, rises.same_modes_since(now - 1));
    const std::size_t window = std::min((now - begin) * 2 / 5, kLongestDriftWindow);
    if (window < kShortestDriftWindow) continue;
    std::optional<Shift> drift = test_drift(series, begin, now, window);
    if (!drift) continue;
    place_drift(series, begin, *drift);
    if (rises.explain(*drift)) continue;
    // What took so many points to show has no sharp date.
    const std::size_t since = drift->raised - drift->start;
    drift->maybe_earlier = std::min(drift->start - 1 - begin, kShortestDriftWindow / 2);
    drift->maybe_later =
        drift->kind == ShiftKind::kDrift ? since : std::min(since, kShortestDriftWindow / 2);
    begin = std::max(now - window, drift->start);
    drifts.push_back(*drift);
  }
  return drifts;
}

}  // namespace perfrig::harness
