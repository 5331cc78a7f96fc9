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
  return std::isfinite(deviation)
             ? Spread{static_cast<int>(std::min<double>(count, kMostRepetitions)), deviation}
             : Spread{};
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
