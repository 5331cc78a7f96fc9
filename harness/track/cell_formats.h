// Numbers and dates in CSV cells, as the spreadsheets of different locales write them.
#pragma once

#include "harness/system/csv.h"
#include "harness/system/moment.h"

namespace perfrig::harness {

// Reads "1,234.5", "1 234,5", "+1e3" and so on. The other mark, a space or an apostrophe may set
// off thousands, and nothing else. Gives nothing for any other text, or past a double's range.
std::optional<double> parse_localized_number(std::string_view text, char decimal_mark);

// The order of day and month, if some date of that column can only be read in one.
DateOrder date_order_shown(CsvReader rows, std::size_t column);

}  // namespace perfrig::harness
