#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <ranges>

#include "harness/statistics/robust.h"
#include "harness/statistics/shift_search.h"
#include "harness/statistics/shifts.h"
#include "perfrig/support/lists.h"

namespace perfrig::harness {
namespace {

// Of the level. Without a floor, a timer that mostly reads the same would have no noise at all.
constexpr double kLeastRelativeDeviation = 0.001;

// A level that lasted fewer points than this was an excursion, and leaving it is no news.
constexpr std::size_t kLongestExcursion = 10;

// A stretch this long shows where a series is now: that a shift has faded, or a drift gone on.
constexpr std::size_t kRecentPoints = 15;
constexpr std::size_t kYoungStep = 25;

// Points after which a further drift is a new matter.
constexpr std::size_t kLongestDriftPause = 150;

// How near to the old level counts as being back at it. However large the shift was, what is left
// of it must be lost in the noise.
double slack_of(const ScaledSeries& series, const Shift& shift) {
  const double size = std::abs(shift.after - shift.before);
  const double unseen = 2 * shift.deviation + series.least_shift;
  return std::min(size / 3, std::max(1.5 * shift.deviation, std::min(size / 10, unseen)));
}

bool undoes(const ScaledSeries& series, const Shift& shift, double level) {
  return (shift.rose() ? level - shift.before : shift.before - level) <= slack_of(series, shift);
}

// Marks each brief trip away and back, both ways. If it ends at another level than it left, that
// difference stands, as the shift in its direction.
void mark_excursions(const ScaledSeries& series, std::vector<Shift>& shifts) {
  for (std::size_t i = 0; i + 1 < shifts.size(); ++i) {
    Shift& away = shifts[i];
    Shift& back = shifts[i + 1];
    if (away.gone || away.rose() == back.rose() || back.start >= away.start + kLongestExcursion)
      continue;
    if (std::abs(back.after - away.before) <= slack_of(series, away)) {
      away.gone = back.gone = true;
    } else if ((back.after > away.before) == back.rose()) {
      away.gone = true;
      back.before = away.before;
    } else {
      back.gone = true;
      away.after = back.after;
    }
  }
}

// Whether the series' last points are back at the old level, though no step back was raised. A
// young step has too short a baseline to raise one, so it is given up sooner.
bool has_faded(const ScaledSeries& series, const Shift& shift) {
  const std::size_t end = series.values.size();
  const std::size_t points = end < shift.start + kYoungStep ? kRecentPoints / 2 : kRecentPoints;
  return end > shift.raised + points && undoes(series, shift, series.level(end - points, end));
}

// A shift that was an excursion or has faded undoes nothing, so a regression that was fixed for a
// few nights still stands.
void mark_gone(const ScaledSeries& series, std::vector<Shift>& shifts) {
  mark_excursions(series, shifts);
  std::vector<const Shift*> lasting;
  for (auto& shift : std::views::reverse(shifts)) {
    if (shift.gone) continue;
    const bool undone = std::ranges::any_of(lasting, [&](const Shift* later) {
      return later->rose() != shift.rose() && undoes(series, shift, later->after);
    });
    shift.gone = undone || has_faded(series, shift);
    if (undone || !shift.gone) lasting.push_back(&shift);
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

// A drift may have gone on since it was raised, by less than would raise another.
void follow_drifts(const ScaledSeries& series, std::vector<Shift>& shifts) {
  for (std::size_t i = 0; i < shifts.size(); ++i) {
    Shift& drift = shifts[i];
    const std::size_t end = i + 1 < shifts.size() ? shifts[i + 1].start : series.values.size();
    if (drift.kind != ShiftKind::kDrift || end < drift.start + kRecentPoints) continue;
    const double latest = series.level(end - kRecentPoints, end);
    if ((latest > drift.after) == drift.rose()) drift.after = latest;
  }
}

// What rounding hides of a coarse timer's noise, in logarithms; 0 unless the values keep flickering
// by one tick.
double rounding_noise(std::span<const double> values) {
  constexpr double kNoiseInTicks = 0.5;
  std::size_t still = 0;
  double tick = std::numeric_limits<double>::infinity();
  for (std::size_t at = 1; at < values.size(); ++at) {
    if (values[at] == values[at - 1]) {
      ++still;
    } else {
      tick = std::min(tick, std::abs(values[at] - values[at - 1]));
    }
  }
  for (std::size_t at = 2; at < values.size() && 4 * still >= values.size(); ++at) {
    const double move = std::abs(values[at] - values[at - 1]);
    if (values[at] == values[at - 2] && move > 0 && move < 1.5 * tick && tick < kCoarsestTick)
      return kNoiseInTicks * tick;
  }
  return 0;
}

std::vector<Shift> search_shifts(const ScaledSeries& series) {
  const NoiseRises rises(series);
  std::vector<Shift> shifts;
  std::size_t begin = 0;
  const auto add_drifts_up_to = [&](std::size_t end) {
    for (const Shift& drift : search_drifts(series, rises, begin, end)) append_shift(shifts, drift);
    begin = end;
  };
  std::vector<Shift> steps = search_steps(series, rises);
  std::ranges::copy(rises.settlings(), std::back_inserter(steps));
  std::ranges::stable_sort(steps, {}, &Shift::start);
  steps.erase(std::ranges::unique(steps, {}, &Shift::start).begin(), steps.end());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const std::size_t end = i + 1 < steps.size() ? steps[i + 1].start : series.values.size();
    if (is_gradual(series, steps[i], begin, end)) steps[i].kind = ShiftKind::kDrift;
    add_drifts_up_to(steps[i].start);
    append_shift(shifts, steps[i]);
  }
  add_drifts_up_to(series.values.size());
  follow_drifts(series, shifts);
  mark_gone(series, shifts);
  const std::size_t all = series.values.size();
  const std::size_t present =
      std::max(shifts.empty() ? 0 : shifts.back().start, rises.alike_since(all));
  const std::optional<Shift> suspect =
      search_suspect(series, present, shifts.empty() ? 0 : shifts.back().deviation);
  if (suspect) shifts.push_back(*suspect);
  append(shifts, rises.shifts());
  std::ranges::stable_sort(shifts, {}, &Shift::start);
  return shifts;
}

}  // namespace

std::vector<Shift> find_noisy_shifts(std::span<const double> values, double least_shift,
                                     std::span<const double> spreads) {
  if (values.size() < 2) return {};
  std::vector<double> scaled(values.begin(), values.end());
  // A failed run that reported 0 is a spike like any other; a series that is often 0 has no ratios.
  const auto not_positive = std::ranges::count_if(values, [](double value) { return value <= 0; });
  if (static_cast<std::size_t>(not_positive) * 10 > values.size()) {
    for (double& value : scaled) value = std::abs(value);
    const double size = median(scaled);
    return search_shifts(
        {.values = values,
         .spreads = spreads,
         .least_shift = std::max(size * least_shift, std::numeric_limits<double>::min()),
         .least_deviation = std::max(size * kLeastRelativeDeviation, 1e-100)});
  }
  const double tiny = median(values) * 1e-9;
  for (double& value : scaled) value = std::log(value > 0 ? value : tiny);
  std::vector<double> shares(spreads.size());
  for (std::size_t at = 0; at < shares.size(); ++at) {
    shares[at] = values[at] > 0 ? spreads[at] / values[at] : 0;
  }
  std::vector<Shift> shifts =
      search_shifts({.values = scaled,
                     .spreads = shares,
                     .least_shift = std::max(std::log1p(least_shift), 1e-12),
                     .least_deviation = std::max(kLeastRelativeDeviation, rounding_noise(scaled))});
  for (Shift& shift : shifts) {
    shift.before = std::exp(shift.before);
    shift.after = std::exp(shift.after);
    shift.deviation *= shift.before;
    shift.deviation_after *= shift.after;
  }
  return shifts;
}

}  // namespace perfrig::harness
