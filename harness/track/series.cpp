#include "harness/track/series.h"

#include <algorithm>
#include <cmath>

#include "harness/statistics/robust.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {

Spread spread_of(std::span<const double> repetitions) {
  if (repetitions.size() < 2) return {};
  const double centre = median(repetitions);
  std::vector<double> distances;
  distances.reserve(repetitions.size());
  for (const double value : repetitions) distances.push_back(std::abs(value - centre));
  // Croux and Rousseeuw's correction, without which few repetitions look too quiet.
  const auto count = static_cast<double>(repetitions.size());
  const double small_sample = count == 2   ? 1.196
                              : count == 3 ? 1.495
                              : count == 4 ? 1.363
                                           : count / (count - 0.8);
  const double deviation = small_sample * kMadToDeviation * median(distances);
  return std::isfinite(deviation) ? Spread{static_cast<int>(count), deviation} : Spread{};
}

std::optional<double> nanoseconds_in(std::string_view unit) {
  static const std::map<std::string, double> kUnits = {
      {"ns", 1},   {"nsec", 1},   {"nanoseconds", 1},    {"us", 1e3},      {"µs", 1e3},
      {"μs", 1e3}, {"usec", 1e3}, {"microseconds", 1e3}, {"ms", 1e6},      {"msec", 1e6},
      {"s", 1e9},  {"sec", 1e9},  {"milliseconds", 1e6}, {"seconds", 1e9}, {"min", 6e10}};
  const auto found = kUnits.find(to_lower(unit));
  return found == kUnits.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> unit_factor(std::string_view from, std::string_view to) {
  if (from == to || from.empty() || to.empty()) return 1;
  const std::optional<double> given = nanoseconds_in(from);
  const std::optional<double> wanted = nanoseconds_in(to);
  return given && wanted ? std::optional(*given / *wanted) : std::nullopt;
}

std::optional<Better> parse_better(std::string_view text) {
  // Such as "Higher is better", but never "higher is worse".
  std::string phrase = to_lower(text);
  std::erase_if(phrase, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  std::string_view word = phrase;
  for (const std::string_view tail : {"better", "is"}) {
    if (word.ends_with(tail)) word.remove_suffix(tail.size());
  }
  const auto among = [&](std::initializer_list<std::string_view> known) {
    return std::ranges::count(known, word) > 0;
  };
  if (among({"lower", "low", "less", "smaller", "down", "min"})) return Better::kLower;
  if (among({"higher", "high", "more", "bigger", "larger", "up", "max"})) return Better::kHigher;
  if (among({"neither", "none"})) return Better::kNeither;
  return std::nullopt;
}

}  // namespace perfrig::harness
