#include "harness/report/chart_axis.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/system/moment.h"

namespace perfrig::harness {
namespace {

constexpr double kAxisDay = kSecondsPerDay;

// The least of 1, 2 and 5 times a power of ten that is at least `rough`.
double round_axis_step(double rough) {
  const double unit = std::pow(10, std::floor(std::log10(rough)));
  for (const double factor : {1, 2, 5}) {
    if (factor * unit >= rough) return factor * unit;
  }
  return 10 * unit;
}

std::vector<double> multiples_between(double low, double high, double step) {
  constexpr std::size_t kMostTicks = 12;
  constexpr double kSlack = 1e-6;
  std::vector<double> multiples;
  const double first = std::ceil(low / step - kSlack);
  while (multiples.size() < kMostTicks) {
    const double next = (first + static_cast<double>(multiples.size())) * step;
    if (!(next <= high + step * kSlack)) break;
    multiples.push_back(next);
  }
  return multiples;
}

std::string short_axis_number(double value) {
  for (const auto& [unit, suffix] : {std::pair{1e12, "T"}, {1e9, "G"}, {1e6, "M"}, {1e3, "k"}}) {
    if (std::abs(value) >= unit) return fmt::format("{:.5g}{}", value / unit, suffix);
  }
  return fmt::format("{:.5g}", value + 0.0);
}

std::string axis_date(double seconds) {
  constexpr double kFarthestDay = 3e6;
  const double day = std::clamp(seconds / kAxisDay, 0.0, kFarthestDay);
  return to_string(Moment{static_cast<std::int64_t>(day) * kSecondsPerDay});
}

}  // namespace

FittedAxis::FittedAxis(const Axis& axis, std::vector<double> values)
    : log_(axis.scale == AxisScale::kLog) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  const bool with_zero = log_ && std::erase_if(values, [](double it) { return it <= 0; }) > 0;
  if (values.empty()) values.push_back(1);
  const auto [least, most] = std::ranges::minmax(values);

  std::vector<double> round;
  if (log_) {
    round = fit_log(least, most, with_zero);
  } else if (axis.scale == AxisScale::kDate) {
    low_ = std::floor(least / kAxisDay) * kAxisDay;
    high_ = std::max(most, low_ + kAxisDay);
    round = multiples_between(low_, high_, std::ceil((high_ - low_) / 5 / kAxisDay) * kAxisDay);
  } else {
    round = fit_linear(least, most);
  }
  const auto usual = axis.scale == AxisScale::kDate ? axis_date : short_axis_number;
  for (const double value : round) {
    ticks_.push_back({value, axis.label ? axis.label(value) : usual(value)});
  }
  // A large count that rose by one needs all its digits.
  if (axis.label || axis.scale != AxisScale::kLinear) return;
  if (std::ranges::adjacent_find(ticks_, {}, &AxisTick::label) == ticks_.end()) return;
  for (AxisTick& tick : ticks_) tick.label = fmt::format("{:.12g}", tick.value);
}

std::vector<double> FittedAxis::fit_linear(double least, double most) {
  if (most - least <= std::abs(most) * 1e-9) {
    most += most == 0 ? 1 : std::abs(most) / 10;
    least -= std::abs(least) / 10;
  }
  const double step = round_axis_step(most / 5 - least / 5);
  low_ = std::floor(least / step) * step;
  high_ = std::ceil(most / step) * step;
  return multiples_between(low_, high_, step);
}

std::vector<double> FittedAxis::fit_log(double least, double most, bool with_zero) {
  low_ = std::log10(least);
  high_ = std::log10(most);
  std::vector<double> ticks;
  if (high_ - low_ < 2) {
    // Too short for powers of ten alone.
    low_ = std::log10(least / 1.2);
    high_ = std::min(std::log10(round_axis_step(most)), high_ + 1);
    for (const double power : multiples_between(std::floor(low_), high_, 1)) {
      for (const double factor : {1, 2, 5}) ticks.push_back(factor * std::pow(10, power));
    }
    const auto above = std::ranges::upper_bound(ticks, least * (1 + 1e-9));
    if (above != ticks.begin()) ticks.erase(ticks.begin(), above - 1);
    std::erase_if(ticks, [&](double tick) { return std::log10(tick) > high_ + 1e-9; });
    if (!ticks.empty()) low_ = std::min(low_, std::log10(ticks.front()));
  } else {
    low_ = std::floor(low_);
    for (const double power : multiples_between(low_, high_, std::ceil((high_ - low_) / 7))) {
      ticks.push_back(std::pow(10, power));
    }
  }
  if (with_zero) {
    low_ -= (high_ - low_) / 8;
    ticks.insert(ticks.begin(), 0);
  }
  return ticks;
}

double FittedAxis::percent(double value) const {
  if (log_ && value <= 0) return 0;
  const double share = ((log_ ? std::log10(value) : value) - low_) / (high_ - low_);
  return std::isnan(share) ? 0 : 100 * std::clamp(share, 0.0, 1.0);
}

}  // namespace perfrig::harness
