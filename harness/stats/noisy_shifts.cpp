#include <algorithm>
#include <cmath>
#include <limits>

#include "harness/stats/robust.h"
#include "harness/stats/shift_search.h"
#include "harness/stats/shifts.h"

namespace perfrig::harness {
namespace {

// Of the level. Without a floor, a timer that mostly reads the same would have no noise at all.
constexpr double kLeastRelativeDeviation = 0.001;

// A level that lasted fewer points than this was an excursion, and leaving it is no news.
constexpr std::size_t kLongestExcursion = 10;

// A stretch this long can show that a shift has faded without a step back.
constexpr std::size_t kFadedPoints = 15;

// Points after which a further drift is a new matter.
constexpr std::size_t kLongestDriftPause = 150;

// Whether `level` has given back all of the shift but what noise can account for.
bool undoes(const Shift& shift, double level) {
  const double size = std::abs(shift.after - shift.before);
  const double left = shift.rose() ? level - shift.before : shift.before - level;
  return left <= std::min(size / 3, std::max(1.5 * shift.deviation, size / 10));
}

void mark_gone(const ScaledSeries& series, std::vector<Shift>& shifts) {
  const std::size_t end = series.values.size();
  for (auto shift = shifts.begin(); shift != shifts.end(); ++shift) {
    const auto undoer = std::find_if(shift + 1, shifts.end(), [&](const Shift& later) {
      return later.rose() != shift->rose() && undoes(*shift, later.after);
    });
    if (undoer == shifts.end()) {
      shift->gone |= end > shift->raised + kFadedPoints &&
                     undoes(*shift, series.level(end - kFadedPoints, end));
      continue;
    }
    const bool brief = undoer->start < shift->start + kLongestExcursion;
    const Shift there_and_back{
        .before = undoer->after, .after = undoer->before, .deviation = shift->deviation};
    undoer->gone |= brief && !shift->gone && undoes(there_and_back, shift->before);
    shift->gone = true;
  }
}

// A drift that goes on stays one shift, which grows.
void append_shift(std::vector<Shift>& shifts, const Shift& shift) {
  Shift* last = shifts.empty() ? nullptr : &shifts.back();
  if (last != nullptr && last->kind == ShiftKind::kDrift && shift.kind == ShiftKind::kDrift &&
      last->rose() == shift.rose() && (shift.after > last->after) == shift.rose() &&
      shift.start < last->raised + kLongestDriftPause) {
    last->after = shift.after;
  } else {
    shifts.push_back(shift);
  }
}

std::vector<Shift> search_shifts(const ScaledSeries& series) {
  std::vector<Shift> shifts;
  std::size_t begin = 0;
  const auto add_drifts_up_to = [&](std::size_t end) {
    for (const Shift& drift : search_drifts(series, begin, end)) append_shift(shifts, drift);
    begin = end;
  };
  std::vector<Shift> steps = search_steps(series);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const std::size_t end = i + 1 < steps.size() ? steps[i + 1].start : series.values.size();
    if (is_gradual(series, steps[i], begin, end)) steps[i].kind = ShiftKind::kDrift;
    add_drifts_up_to(steps[i].start);
    append_shift(shifts, steps[i]);
  }
  add_drifts_up_to(series.values.size());
  mark_gone(series, shifts);
  return shifts;
}

}  // namespace

std::vector<Shift> find_noisy_shifts(std::span<const double> values, double least_shift) {
  if (values.size() <= kLeastBaseline) return {};
  std::vector<double> scaled(values.begin(), values.end());
  // A failed run that reported 0 is a spike like any other; a series that is often 0 has no ratios.
  const auto not_positive = std::ranges::count_if(values, [](double value) { return value <= 0; });
  if (static_cast<std::size_t>(not_positive) * 10 > values.size()) {
    for (double& value : scaled) value = std::abs(value);
    const double size = median(scaled);
    return search_shifts(
        {.values = values,
         .least_shift = std::max(size * least_shift, std::numeric_limits<double>::min()),
         .least_deviation = std::max(size * kLeastRelativeDeviation, 1e-100)});
  }
  const double tiny = median(values) * 1e-9;
  for (double& value : scaled) value = std::log(value > 0 ? value : tiny);
  std::vector<Shift> shifts =
      search_shifts({.values = scaled,
                     .least_shift = std::max(std::log1p(least_shift), 1e-12),
                     .least_deviation = kLeastRelativeDeviation});
  for (Shift& shift : shifts) {
    shift.before = std::exp(shift.before);
    shift.after = std::exp(shift.after);
    shift.deviation *= shift.before;
  }
  return shifts;
}

}  // namespace perfrig::harness
