#include "harness/track/date_order.h"

#include "harness/system/interrupt.h"

namespace perfrig::harness {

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
