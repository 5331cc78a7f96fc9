// Dates and times as people and programs write them. All is UTC, to the second.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace perfrig::harness {

inline constexpr std::int64_t kSecondsPerDay = 86'400;

struct Moment {
  // Since 1970; never negative.
  std::int64_t seconds = 0;
  // False for a bare date, which stands at the start of its day.
  bool has_time = false;

  std::int64_t day() const { return seconds / kSecondsPerDay; }
  friend auto operator<=>(const Moment&, const Moment&) = default;
};

// How to read 03/04/2026.
enum class DateOrder { kUnknown, kDayFirst, kMonthFirst };

// Reads ISO 8601, 2026/03/04, 20260304, 4.3.2026, 4 Mar 2026, March 4, 2026, 03/04/2026, what
// `date` and git print, and seconds since 1970, with or without a time and a zone. Gives nothing
// for other text, for a date that does not exist, or where the two orders differ and none is given.
std::optional<Moment> parse_moment(std::string_view text, DateOrder order = DateOrder::kUnknown);

// "2026-03-04" or "2026-03-04T02:00:00Z".
std::string to_string(Moment moment);

}  // namespace perfrig::harness
