// The columns of a history as CSV, which `track add` reads and `track export` writes.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "harness/history/store.h"

namespace perfrig::harness {

// The first three are required.
inline std::vector<std::string> history_columns() {
  return {"date", "series", "value", "commit", "machine",
          "unit", "better", "exact", "kernel", "perf"};
}

// Every point, series by series. Adding the text to an empty history gives the same history.
std::string export_csv(HistoryStore& store);

}  // namespace perfrig::harness
