// The history: one SQLite file. A change is one transaction, so a kill or a full disk loses nothing
// stored, and a second writer waits its turn.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "harness/track/series.h"

namespace SQLite {
class Database;
}

namespace perfrig::harness {

inline constexpr std::int64_t kEndOfTime = std::numeric_limits<std::int64_t>::max();

struct AddedPoints {
  std::size_t fresh = 0;
  std::size_t already_there = 0;
  std::size_t new_series = 0;
  // What changed about series that were there.
  std::vector<std::string> notes;
};

// A file that is no history, or one of a newer version, is an InputError and is left as it is.
class HistoryStore {
 public:
  enum class Mode { kExisting, kCreate };

  HistoryStore(std::string path, Mode mode);
  ~HistoryStore();

  // Stores all or nothing. A point with the same series, time, value and build as a stored one is
  // already there, unless its own file has it more often than that.
  AddedPoints add(std::span<const Batch> batches);

  // Visits each series that has points up to `until`, by name, with those points in order of time.
  // All visits see the history as it was at one moment.
  using Visitor = std::function<void(const SeriesId&, const HistorySeries&)>;
  void read(std::int64_t until, const Visitor& visit);

 private:
  std::string path_;
  std::unique_ptr<SQLite::Database> database_;
};

}  // namespace perfrig::harness
