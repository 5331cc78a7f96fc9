// The words that stand for each value in a run file, a series' name and a report. They are
// released: histories and users' programs depend on them.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "harness/results/results.h"

namespace perfrig::harness {

// An enum's words, in the order of its values.
constexpr auto spellings(Place /*unused*/) { return std::array{"host", "guest", "sim"}; }
constexpr auto spellings(Load /*unused*/) { return std::array{"idle", "busy"}; }
constexpr auto spellings(Phase /*unused*/) {
  return std::array{"open", "enable", "read", "disable", "close", "total", "startup"};
}
constexpr auto spellings(Outcome /*unused*/) {
  return std::array{"regressed", "improved", "unchanged", "inconclusive"};
}
constexpr auto spellings(Result /*unused*/) { return std::array{"pass", "fail", "warn", "skip"}; }
constexpr auto spellings(Check::Cause /*unused*/) {
  return std::array{"no-answer", "removed", "missing-feature", "broken", "uncompared"};
}
constexpr auto spellings(Unfinished::Cause /*unused*/) {
  return std::array{"unavailable", "bad-input", "broken", "interrupted"};
}
constexpr auto spellings(FleetGroup::State /*unused*/) {
  return std::array{"complete", "unfinished", "unreadable", "missing"};
}
constexpr auto spellings(ChangeState /*unused*/) {
  return std::array{"open", "accepted", "gone", "suspect"};
}
constexpr auto spellings(ChangeKind /*unused*/) {
  return std::array{"step", "drift", "exact", "noise", "alternation"};
}
constexpr auto spellings(ChangeCause /*unused*/) {
  return std::array{"unknown", "code", "machine", "naive"};
}
constexpr auto spellings(Better /*unused*/) { return std::array{"lower", "higher", "neither"}; }
constexpr auto spellings(SeriesStatus /*unused*/) {
  return std::array{"judged", "too-short", "not-judged"};
}
constexpr auto spellings(BisectStep::Purpose /*unused*/) {
  return std::array{"end", "search", "confirm", "recheck", "rest"};
}
constexpr auto spellings(BisectStep::Finding /*unused*/) {
  return std::array{"good", "bad", "unclear", "no-build", "broken"};
}
constexpr auto spellings(Bisection::Ending /*unused*/) {
  return std::array{"unfinished", "found",       "ends-unconfirmed",
                    "untestable", "unconfirmed", "branch"};
}

template <typename Enum>
  requires requires(Enum value) { spellings(value); }
std::string name(Enum value) {
  return spellings(value).at(static_cast<std::size_t>(value));
}

// Such as "time_ns" or "syscalls:read".
std::string name(const Quantity& metric);
// Tags between commas; empty for the plain case.
std::string name(const Variant& variant);
// Every field, as "naive read ipis on sim, cpus 94, events 640, group 1, idle".
std::string name(const Key& key);

struct KeyWords {
  std::string load;
  std::string phase;
  std::string metric;
  std::string variant;
};

KeyWords words_of(const Key& key);
// The way back, for the reader of run files alone. Words that it does not know are kept.
Key with_words(Key key, const KeyWords& words);

}  // namespace perfrig::harness
