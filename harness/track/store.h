// The history: one SQLite file. A change is one transaction, so a kill or a full disk loses nothing
// stored, and a second writer waits its turn.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "harness/track/series.h"
#include "harness/track/store_edits.h"
#include "harness/track/store_writer.h"

namespace perfrig::harness {

// A file that is no history, or one of a newer version, is an InputError and is left as it is.
class HistoryStore {
 public:
  enum class Mode { kExisting, kCreate };

  HistoryStore(std::string path, Mode mode);
  ~HistoryStore();

  // Stores all or nothing. A point with the same series, time, value and build as a stored one is
  // already there, unless its own file has it more often than that.
  AddedPoints add(std::span<const Batch> batches);

  // What remove() would drop, and what it dropped. A series goes with its last point.
  std::vector<SelectedPoints> find(const PointSelection& selection);
  std::vector<SelectedPoints> remove(const PointSelection& selection);

  // If `before_commit` throws, nothing is renamed.
  using BeforeCommit = std::function<void(const std::vector<RenamedSeries>&)>;
  std::vector<RenamedSeries> rename(const Renaming& renaming, const BeforeCommit& before_commit);

  // Visits each series that has points up to `until`, by name, with those points in order of time
  // and then of adding.
  // All visits see the history as it was at one moment.
  using Visitor = std::function<void(const SeriesId&, const HistorySeries&)>;
  void read(std::int64_t until, const Visitor& visit);

 private:
  std::string path_;
  std::unique_ptr<SQLite::Database> database_;
};

}  // namespace perfrig::harness
