// The columns of a history as CSV, which `track add` reads and `track export` writes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/track/store.h"

namespace perfrig::harness {

// The first three are required. `verbatim` says that a row's quoted text is to be taken byte for
// byte.
inline std::vector<std::string> history_columns() {
  return {"date",       "series",   "value",    "commit",           "machine",
          "unit",       "better",   "exact",    "kernel",           "perf",
          "ratio_of",   "ratio_to", "verbatim", "repetition_count", "repetition_deviation",
          "reported_by"};
}

// How the exports of every version start. A history has no limit of size, so neither has such a
// file.
inline constexpr std::string_view kExportHeader =
    "date,series,value,commit,machine,unit,better,exact,kernel,perf";

// Every point, series by series. Adding the text to an empty history gives the same history.
std::string export_csv(HistoryStore& store);

}  // namespace perfrig::harness
