#include "harness/track/cell_formats.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "harness/system/interrupt.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// Takes a mark between thousands off the front of `text`.
bool take_group_mark(std::string_view& text, char decimal_mark) {
  for (const std::string_view mark :
       {decimal_mark == '.' ? "," : ".", " ", "'", "\u202f", "\u2019"}) {
    if (!text.starts_with(mark)) continue;
    text.remove_prefix(mark.size());
    return true;
  }
  return false;
}

// The plain spelling, or "" if the groups are not thousands.
std::string without_groups(std::string_view text, char decimal_mark) {
  std::string plain;
  // Nordic locales write the typographer's minus.
  for (const std::string_view minus : {"-", "\u2212"}) {
    if (!text.starts_with(minus)) continue;
    plain += '-';
    text.remove_prefix(minus.size());
  }
  const auto take_digits = [&] {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    plain += digits;
    text.remove_prefix(digits.size());
    return digits;
  };
  const std::string_view first = take_digits();
  while (take_group_mark(text, decimal_mark)) {
    if (first.empty() || first.size() > 3 || first[0] == '0' || take_digits().size() != 3)
      return "";
  }
  if (text.starts_with(decimal_mark)) {
    plain += '.';
    text.remove_prefix(1);
  }
  return plain += text;
}

}  // namespace

std::optional<double> parse_localized_number(std::string_view text, char decimal_mark) {
  if (text.starts_with('+')) text.remove_prefix(1);
  std::optional<double> number = decimal_mark == '.' ? parse_number<double>(text) : std::nullopt;
  if (!number) number = parse_number<double>(without_groups(text, decimal_mark));
  return number && std::isfinite(*number) ? number : std::nullopt;
}

DateOrder date_order_shown(CsvReader rows, std::size_t column) {
  while (rows.next()) {
    throw_if_interrupted();
    const bool day_first = parse_moment(rows[column], DateOrder::kDayFirst).has_value();
    const bool month_first = parse_moment(rows[column], DateOrder::kMonthFirst).has_value();
    if (day_first == month_first || !parse_moment(rows[column])) continue;
    return day_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
  }
  return DateOrder::kUnknown;
}

}  // namespace perfrig::harness
