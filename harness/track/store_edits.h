// Takes points out of an open history, and gives its series other names.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "harness/track/series.h"

namespace SQLite {
class Database;
}

namespace perfrig::harness {

inline constexpr std::int64_t kEndOfTime = std::numeric_limits<std::int64_t>::max();

// The points and gaps that meet all of this. A gap has no commit.
struct PointSelection {
  // Each is a series' name, or else a shell pattern. None stands for every series.
  std::vector<std::string> series{};
  std::optional<std::string> machine{};
  // A commit, or its first seven characters or more.
  std::string commit{};
  std::int64_t from = 0;
  std::int64_t until = kEndOfTime;
};

// Those of one series.
struct SelectedPoints {
  SeriesId id;
  std::size_t count = 0;
  std::size_t left = 0;
  std::size_t gaps = 0;
  // Of the points, if there are any.
  Moment first;
  Moment last;
};

struct Renaming {
  // A series' name; or else the start of several, up to a space or a slash.
  std::string from;
  std::string to;
  std::optional<std::string> machine{};
};

struct RenamedSeries {
  SeriesId from;
  std::string to;
  // A series had the new name already. Its points joined, and took the unit and direction.
  bool joined = false;
};

// For HistoryStore, within its transaction. A name that fits no series is an InputError.
std::vector<SelectedPoints> select_points(SQLite::Database& database,
                                          const PointSelection& selection);
std::vector<SelectedPoints> remove_points(SQLite::Database& database,
                                          const PointSelection& selection);
std::vector<RenamedSeries> rename_series(SQLite::Database& database, const Renaming& renaming);

}  // namespace perfrig::harness
