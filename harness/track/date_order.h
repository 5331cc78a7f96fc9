// How a CSV file that a spreadsheet saved writes 03/04/2026.
#pragma once

#include <cstddef>

#include "harness/system/csv.h"
#include "harness/system/moment.h"

namespace perfrig::harness {

// The order of day and month, if some date of that column can only be read in one.
DateOrder date_order_shown(CsvReader rows, std::size_t column);

}  // namespace perfrig::harness
