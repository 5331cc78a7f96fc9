#include "harness/system/moment.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// Takes a date's parts off the front of lower-case text.
class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }

  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  std::string_view take_any(std::string_view characters) {
    return take_while([&](char c) { return characters.find(c) != std::string_view::npos; });
  }
  std::string_view digits() {
    return take_while([](char c) { return c >= '0' && c <= '9'; });
  }
  std::string_view letters() {
    return take_while([](char c) { return c >= 'a' && c <= 'z'; });
  }

  // Takes the next word if three or more letters make it the start of a name; counts from 1.
  template <std::size_t N>
  int name_among(const std::array<std::string_view, N>& names) {
    DateScanner ahead = *this;
    const std::string_view word = ahead.letters();
    for (std::size_t i = 0; i < N && word.size() >= 3; ++i) {
      if (!names[i].starts_with(word)) continue;
      *this = ahead;
      return static_cast<int>(i) + 1;
    }
    return 0;
  }

 private:
  std::string_view take_while(auto wanted) {
    std::size_t length = 0;
    while (length < rest_.size() && wanted(rest_[length])) ++length;
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }

  std::string_view rest_;
};

constexpr auto kMonthNames =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                     "august", "september", "october", "november", "december"});
constexpr auto kWeekdayNames = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});

// -1 for anything but one or two digits.
int date_field(std::string_view digits) {
  return digits.size() <= 2 ? parse_number<int>(digits).value_or(-1) : -1;
}

std::optional<std::int64_t> days_since_1970(std::string_view year_digits, int month, int day) {
  if ((year_digits.size() != 2 && year_digits.size() != 4) || month < 1 || day < 1) return {};
  int year = parse_number<int>(year_digits).value_or(0);
  if (year_digits.size() == 2) year += year < 70 ? 2000 : 1900;
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok()) return {};
  return std::chrono::sys_days(date).time_since_epoch().count();
}

std::optional<std::int64_t> scan_day(DateScanner& text, DateOrder order) {
  constexpr std::string_view kGaps = " -/.,";
  if (text.name_among(kWeekdayNames) != 0) text.take_any(kGaps);
  const int first_month = text.name_among(kMonthNames);
  const std::string_view first = first_month != 0 ? "" : text.digits();
  if (first.size() == 8) {
    return days_since_1970(first.substr(0, 4), date_field(first.substr(4, 2)),
                           date_field(first.substr(6)));
  }
  const std::string_view gap = text.take_any(kGaps);
  const int second_month = first_month != 0 ? 0 : text.name_among(kMonthNames);
  const int second = second_month != 0 ? second_month : date_field(text.digits());
  text.take_any(kGaps);
  const std::string_view third = text.digits();

  if (first_month != 0) return days_since_1970(third, first_month, second);
  if (first.size() == 4) return days_since_1970(first, second, date_field(third));
  const auto day_first = days_since_1970(third, second, date_field(first));
  if (second_month != 0 || gap.starts_with('.') || order == DateOrder::kDayFirst) return day_first;
  const auto month_first = days_since_1970(third, date_field(first), second);
  if (order == DateOrder::kMonthFirst) return month_first;
  // 26-03-04 may start with its year.
  if (gap == "-" && first.size() == 2 && third.size() == 2) return {};
  if (!day_first) return month_first;
  return !month_first || month_first == day_first ? day_first : std::nullopt;
}

// Seconds ahead of UTC.
std::optional<int> scan_zone(DateScanner& text) {
  text.take_any(" ");
  if (!text.take("utc") && !text.take("gmt")) text.take("z");
  const bool behind = text.take("-");
  if (!behind && !text.take("+")) return 0;
  const std::string_view digits = text.digits();
  const int hours = date_field(digits.size() == 4 ? digits.substr(0, 2) : digits);
  const int minutes = digits.size() == 4 ? date_field(digits.substr(2))
                      : text.take(":")   ? date_field(text.digits())
                                         : 0;
  if (hours < 0 || hours > 14 || minutes < 0 || minutes > 59) return {};
  return (behind ? -60 : 60) * (hours * 60 + minutes);
}

// Seconds from the day's start in UTC.
std::optional<int> scan_time(DateScanner& text) {
  int hour = date_field(text.digits());
  const int minute = text.take(":") ? date_field(text.digits()) : -1;
  const int second = text.take(":") ? date_field(text.digits()) : 0;
  if (text.take(".") || text.take(",")) text.digits();
  text.take_any(" ");
  const bool afternoon = text.take("pm");
  if (afternoon || text.take("am")) {
    if (hour < 1 || hour > 12) return {};
    hour = hour % 12 + (afternoon ? 12 : 0);
  }
  const std::optional<int> zone = scan_zone(text);
  if (std::min({hour, minute, second}) < 0 || hour > 23 || minute > 59 || second > 60 || !zone) {
    return {};
  }
  return (hour * 60 + minute) * 60 + second - *zone;
}

}  // namespace

std::optional<Moment> parse_moment(std::string_view text, DateOrder order) {
  constexpr std::size_t kLongestMoment = 64;
  text = trim(text);
  if (text.size() > kLongestMoment) return {};
  if (const auto seconds = parse_number<std::uint32_t>(text); seconds && text.size() == 10) {
    return Moment{*seconds, true};
  }
  const std::string lower = to_lower(text);
  DateScanner scanner(lower);
  const std::optional<std::int64_t> day = scan_day(scanner, order);
  if (!day) return {};
  Moment moment{*day * kSecondsPerDay, !scanner.done()};
  if (moment.has_time) {
    scanner.take_any(" t_-,");
    const std::optional<int> time = scan_time(scanner);
    if (!time || !scanner.done()) return {};
    moment.seconds += *time;
  }
  return moment.seconds >= 0 ? std::optional(moment) : std::nullopt;
}

std::string to_string(Moment moment) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(moment.day()))};
  std::string text = fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                                 unsigned{date.day()});
  if (!moment.has_time) return text;
  const std::int64_t time = moment.seconds % kSecondsPerDay;
  return fmt::format("{}T{:02}:{:02}:{:02}Z", text, time / 3600, time / 60 % 60, time % 60);
}

}  // namespace perfrig::harness
