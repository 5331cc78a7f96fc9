// strptime() reads the fields and std::chrono is the calendar. This file only chooses the format.
#include "harness/system/moment.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <map>

#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

constexpr std::string_view kDigits = "0123456789";

// Reads the first of the `formats` that fits, and moves `text` past it.
std::optional<std::tm> take_fields(const char*& text, std::initializer_list<const char*> formats) {
  for (const char* format : formats) {
    std::tm fields{};
    if (const char* rest = ::strptime(text, format, &fields)) {
      text = rest;
      return fields;
    }
  }
  return std::nullopt;
}

// "sat, 14sept. 2026" as "sat-14-sep-2026".
std::string with_dashes(std::string_view day) {
  std::string plain;
  for (const char c : day) {
    const bool gap = c == ' ' || c == '-' || c == '/' || c == '.' || c == ',';
    if (!plain.empty() && plain.back() != '-' && (gap || (c >= 'a') != (plain.back() >= 'a'))) {
      if (plain.ends_with("sept")) plain.pop_back();
      plain += '-';
    }
    if (!gap) plain += c;
  }
  return plain;
}

// Days since 1970, if all of `text` has the format and the day exists.
std::optional<std::int64_t> day_in(const char* text, const std::string& format, bool short_year) {
  const std::optional<std::tm> fields = take_fields(text, {format.c_str()});
  if (!fields || *text != '\0') return {};
  const int year = fields->tm_year + (short_year && fields->tm_year < 70 ? 2000 : 1900);
  const auto date = std::chrono::year(year) / (fields->tm_mon + 1) / fields->tm_mday;
  if (!date.ok()) return {};
  return std::chrono::sys_days(date).time_since_epoch().count();
}

std::optional<std::int64_t> parse_day(std::string_view text, DateOrder order) {
  const std::string plain = with_dashes(text);
  const char* start = plain.c_str();
  take_fields(start, {"%a-", "tues-", "thur-", "thurs-"});
  const std::string_view day = start;
  const std::size_t first = std::min(day.find('-'), day.size());
  const std::size_t last = day.size() - day.rfind('-') - 1;
  const bool month_leads = *start >= 'a';
  const bool short_year = (first < 4 || month_leads) && last == 2;
  const std::string year_format = short_year ? "%y" : "%Y";
  const auto read = [&](const std::string& format) { return day_in(start, format, short_year); };
  const bool named = std::ranges::any_of(day, [](char c) { return c >= 'a'; });
  if (first == 8 && day.size() == 8) return read("%Y%m%d");
  if (first == 4 && !month_leads) return read(named ? "%Y-%b-%d" : "%Y-%m-%d");
  if (last != 2 && last != 4) return {};
  if (month_leads) return read("%b-%d-" + year_format);
  if (named) return read("%d-%b-" + year_format);

  const auto day_first = read("%d-%m-" + year_format);
  const auto month_first = read("%m-%d-" + year_format);
  if (!day_first && !month_first) return {};
  const std::string_view gap = text.substr(text.find_first_of(kDigits) + first);
  if (gap.starts_with('.') || order == DateOrder::kDayFirst) return day_first;
  if (order == DateOrder::kMonthFirst) return month_first;
  // 26-03-04 may start with its year.
  if (short_year && first == 2 && gap[0] == '-' && gap.find_first_of(kDigits) == 1) return {};
  if (!day_first) return month_first;
  return !month_first || month_first == day_first ? day_first : std::nullopt;
}

// Minutes east of UTC, for the names that `date` prints. CST and IST mean several zones each, so
// they are known only on a machine that is in one.
std::optional<int> zone_named(std::string_view name) {
  static const std::map<std::string_view, int> kZones = {
      {"wet", 0},    {"west", 60},  {"bst", 60},   {"cet", 60},    {"met", 60},    {"cest", 120},
      {"mest", 120}, {"eet", 120},  {"eest", 180}, {"msk", 180},   {"wat", 60},    {"cat", 120},
      {"sast", 120}, {"eat", 180},  {"idt", 180},  {"pkt", 300},   {"wib", 420},   {"hkt", 480},
      {"sgt", 480},  {"awst", 480}, {"jst", 540},  {"kst", 540},   {"acst", 570},  {"acdt", 630},
      {"aest", 600}, {"aedt", 660}, {"nzst", 720}, {"nzdt", 780},  {"nst", -210},  {"ndt", -150},
      {"ast", -240}, {"adt", -180}, {"est", -300}, {"edt", -240},  {"cdt", -300},  {"mst", -420},
      {"mdt", -360}, {"pst", -480}, {"pdt", -420}, {"akst", -540}, {"akdt", -480}, {"hst", -600}};
  if (const auto found = kZones.find(name); found != kZones.end()) return found->second;
  const std::time_t now = std::time(nullptr);
  for (const std::time_t season : {now, now - 182 * kSecondsPerDay}) {
    std::tm local{};
    if (::localtime_r(&season, &local) != nullptr && to_lower(local.tm_zone) == name) {
      return static_cast<int>(local.tm_gmtoff / 60);
    }
  }
  return std::nullopt;
}

// Seconds from the day's start in UTC.
std::optional<int> parse_time(std::string text) {
  const std::size_t fraction = text.find_first_not_of("0123456789:");
  if (fraction < text.size() && (text[fraction] == '.' || text[fraction] == ',')) {
    text.erase(fraction, text.find_first_not_of(kDigits, fraction + 1) - fraction);
  }
  const char* rest = text.c_str();
  const std::optional<std::tm> time = text.find("pm") < text.size() || text.find("am") < text.size()
                                          ? take_fields(rest, {"%I:%M:%S %p", "%I:%M %p"})
                                          : take_fields(rest, {"%H:%M:%S", "%H:%M"});
  take_fields(rest, {" z", " utc", " gmt", " "});
  // Not %z, which knows no +2 or +5:30.
  const int sign = *rest == '-' ? -1 : 1;
  std::optional<std::tm> zone = std::tm{};
  if (*rest == '-' || *rest == '+') {
    const std::string_view offset = ++rest;
    const bool packed = offset.substr(0, offset.find(' ')).size() == 4;
    zone = take_fields(rest, {"%H:%M", packed ? "%H%M" : "%H"});
    // The zone's name may follow its offset.
    const std::string_view after = rest;
    if (after.starts_with(' ') && after.find_first_of(kDigits) == std::string_view::npos)
      rest += after.size();
  } else if (const std::optional<int> minutes = *rest != '\0' ? zone_named(rest) : std::nullopt) {
    zone->tm_min = *minutes;
    rest = "";
  }
  if (!time || !zone || *rest != '\0' || time->tm_sec > 60 || zone->tm_hour > 14) return {};
  const auto seconds = [](const std::tm& it) {
    return (it.tm_hour * 60 + it.tm_min) * 60 + it.tm_sec;
  };
  return seconds(*time) - sign * seconds(*zone);
}

// As `date +%s`, with a fraction, in thousandths and finer, or as git's raw date.
std::optional<Moment> parse_unix_time(std::string_view text) {
  const bool marked = text.starts_with('@');
  text.remove_prefix(marked ? 1 : 0);
  const std::string_view digits = text.substr(0, text.find_first_not_of(kDigits));
  const std::string_view rest = text.substr(digits.size());
  const std::size_t mark = rest.starts_with('.')                              ? 1
                           : rest.starts_with(" +") || rest.starts_with(" -") ? 2
                                                                              : 0;
  const bool finer =
      rest.empty() && (digits.size() == 13 || digits.size() == 16 || digits.size() == 19);
  const bool fits = digits.size() == 10 || finer || (marked && digits.size() < 10);
  if (rest.find_first_not_of(kDigits, mark) != std::string_view::npos || !fits) return {};
  const auto seconds = parse_number<std::uint32_t>(digits.substr(0, 10));
  return seconds ? std::optional(Moment{*seconds, true}) : std::nullopt;
}

// A time as in file names and ISO 8601's short forms gets its colons: 20260314t233000z,
// 20260314233000, 2026-03-14_23-30-00, and the 2026-03-14t23+01:00 of `date -Ihours`.
void spell_out_time(std::string& text) {
  const auto digits_at = [&](std::size_t at) {
    return at > text.size() ? 0 : std::min(text.find_first_not_of(kDigits, at), text.size()) - at;
  };
  const std::size_t lead = digits_at(0);
  if (lead == 12 || lead == 14) text.insert(8, "t");
  if (lead < 4 || text.size() < 13) return;
  const std::size_t gap = lead >= 8 ? 8 : 10;
  const std::size_t hour = gap + 1;
  if (std::string_view("t_- ").find(text[gap]) == std::string_view::npos || digits_at(gap - 2) != 2)
    return;
  const std::size_t length = digits_at(hour);
  if (length == 4 || length == 6) {
    if (length == 6) text.insert(hour + 4, ":");
    text.insert(hour + 2, ":");
  } else if (length == 2 && text.size() >= hour + 8 && text[hour + 2] == '-' &&
             text[hour + 5] == '-') {
    text[hour + 2] = text[hour + 5] = ':';
  } else if (length == 2 && text[gap] == 't' && text[hour + 2] != ':') {
    text.insert(hour + 2, ":00");
  }
}

// `date` and git put the year after the time. It is taken out, with the space before it.
std::string take_year(std::string& time) {
  for (const std::string_view word : words(time)) {
    if (word.size() != 4 || word.find_first_not_of(kDigits) != std::string_view::npos) continue;
    const auto start = static_cast<std::size_t>(word.data() - time.data()) - 1;
    std::string year = time.substr(start, 5);
    time.erase(start, 5);
    return year;
  }
  return "";
}

}  // namespace

std::optional<Moment> parse_moment(std::string_view text, DateOrder order) {
  constexpr std::size_t kLongestMoment = 80;
  constexpr std::int64_t kYear10000 = 253'402'300'800;
  text = trim(text);
  if (text.size() > kLongestMoment || text.find('\0') != std::string_view::npos) return {};
  if (const std::optional<Moment> moment = parse_unix_time(text)) return moment;
  std::string date = to_lower(text);
  // Mail and JavaScript name the zone once more, in brackets.
  if (date.ends_with(')')) date.resize(std::min(date.rfind(" ("), date.size()));
  spell_out_time(date);
  std::optional<int> time = 0;
  const std::size_t colon = date.find(':');
  if (colon != std::string::npos) {
    const std::size_t hour = std::string_view(date).substr(0, colon).find_last_not_of(kDigits) + 1;
    std::string clock = date.substr(hour);
    date.resize(std::string_view(date).substr(0, hour).find_last_not_of(" t_-,") + 1);
    date += take_year(clock);
    time = parse_time(std::move(clock));
  }
  const std::optional<std::int64_t> day = parse_day(date, order);
  if (!day || !time) return {};
  const Moment moment{*day * kSecondsPerDay + *time, colon != std::string::npos};
  return moment.seconds >= 0 && moment.seconds < kYear10000 ? std::optional(moment) : std::nullopt;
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
