// Puts batches into an open history: finds each series its row, unit and direction.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "harness/track/series.h"

namespace SQLite {
class Database;
}

namespace perfrig::harness {

struct AddedPoints {
  std::size_t fresh = 0;
  std::size_t already_there = 0;
  std::size_t new_series = 0;
  // What was assumed about series, or changed about those that were there.
  std::vector<std::string> notes;
};

// For HistoryStore, within its transaction.
AddedPoints add_batches(SQLite::Database& database, std::span<const Batch> batches);

}  // namespace perfrig::harness
