#include "harness/track/series.h"

#include <algorithm>

#include "perfrig/counting/strategy.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// The name up to the end of its strategy, which a time's name has just before the phase.
std::string_view through_subject(std::string_view name) {
  const std::string_view through_phase = name.substr(0, name.rfind(" time_ns on "));
  return through_phase.substr(0, through_phase.rfind(' '));
}

}  // namespace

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

std::string ratio_series_name(std::string_view name) {
  return std::string(name).insert(through_subject(name).size(), "/naive");
}

std::string naive_series_name(std::string_view name) {
  const std::string_view head = through_subject(name);
  for (const std::string& strategy : strategy_names()) {
    if (head.ends_with(strategy))
      return std::string(name).replace(head.size() - strategy.size(), strategy.size(), "naive");
  }
  return "";
}

}  // namespace perfrig::harness
