#include "harness/track/store.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "harness/results/run_file.h"
#include "harness/system/interrupt.h"
#include "harness/system/memory.h"
#include "harness/system/unicode.h"
#include "harness/track/version1.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

// "PRIG".
constexpr int kHistoryApplicationId = 0x50524947;
constexpr int kHistoryVersion = 2;
constexpr int kVersion1SeriesColumns = 6;

// That of version 1. `repeat` tells apart points that one file holds more than once. `position`
// keeps a file's order among the points of one time; `timed` is 0 for a bare date.
constexpr const char* kHistorySchema = R"(
CREATE TABLE series (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL, machine TEXT NOT NULL,
  unit TEXT NOT NULL DEFAULT '', better TEXT, exact INTEGER, UNIQUE (name, machine));
CREATE TABLE builds (
  id INTEGER PRIMARY KEY, commit_id TEXT NOT NULL, kernel TEXT NOT NULL, perf TEXT NOT NULL,
  UNIQUE (commit_id, kernel, perf));
CREATE TABLE points (
  series INTEGER NOT NULL REFERENCES series, time INTEGER NOT NULL, value REAL NOT NULL,
  build INTEGER NOT NULL REFERENCES builds, repeat INTEGER NOT NULL,
  position INTEGER NOT NULL, timed INTEGER NOT NULL,
  PRIMARY KEY (series, time, value, build, repeat)) WITHOUT ROWID;
)";

// Waits for another process for up to ten minutes, or until Ctrl-C.
int wait_for_history(void* /*unused*/, int tries) {
  constexpr int kPauseMilliseconds = 20;
  try {
    throw_if_interrupted();
  } catch (const Interrupted&) {
    return 0;
  }
  sqlite3_sleep(kPauseMilliseconds);
  return tries < 600'000 / kPauseMilliseconds ? 1 : 0;
}

template <typename Action>
auto with_history_errors(const std::string& path, Action action) {
  const Activity working("working on the history " + path);
  try {
    return action();
  } catch (const SQLite::Exception& error) {
    throw_if_interrupted();
    switch (error.getErrorCode()) {
      case SQLITE_NOMEM:
        Activity::throw_out_of_memory();
      case SQLITE_NOTADB:
        throw InputError(path +
                         ": not a history; --db names the SQLite file that `track add` writes");
      case SQLITE_CORRUPT:
        throw InputError(path + ": the history is damaged; restore it from a copy or an export");
      case SQLITE_CANTOPEN:
      case SQLITE_READONLY:
        throw InputError(
            fmt::format("{}: {}; check the path and its permissions", path, error.what()));
      default:
        throw Error(fmt::format("{}: {}; the history is as it was", path, error.what()));
    }
  }
}

// 0 for a file with nothing in it yet, as a first `add` that was killed leaves.
int history_version(SQLite::Database& database, const std::string& path) {
  const int application = database.execAndGet("PRAGMA application_id").getInt();
  const int version = database.execAndGet("PRAGMA user_version").getInt();
  if (application == 0 && database.execAndGet("SELECT count(*) FROM sqlite_master").getInt() == 0) {
    return 0;
  }
  if (application != kHistoryApplicationId) {
    throw InputError(path + ": a database of another program, not a history; give another --db");
  }
  if (version > kHistoryVersion) {
    throw InputError(
        fmt::format("{}: history version {} is newer than this perfrig, which reads version {}; "
                    "upgrade perfrig",
                    path, version, kHistoryVersion));
  }
  return std::max(version, 1);
}

// From a whole row of `series`, of either version.
SeriesTraits stored_traits(const SQLite::Statement& row) {
  const auto text = [&](const char* column) { return row.getColumn(column).getString(); };
  const SQLite::Column exact = row.getColumn("exact");
  return {.unit = text("unit"),
          .better = parse_better(text("better")),
          .exact = exact.isNull() ? std::nullopt : std::optional(exact.getInt() != 0),
          .ratio = row.getColumnCount() > kVersion1SeriesColumns
                       ? RatioTerms{text("ratio_of"), text("ratio_to")}
                       : version1_ratio_terms(text("name"))};
}

template <typename... Values>
SQLite::Statement& rebound(SQLite::Statement& statement, const Values&... values) {
  statement.reset();
  int place = 0;
  (statement.bind(++place, values), ...);
  return statement;
}

void upgrade_history(SQLite::Database& database, int version) {
  if (version < 1) {
    database.exec(
        fmt::format("PRAGMA application_id = {}; {}", kHistoryApplicationId, kHistorySchema));
  }
  if (version < 2) {
    database.exec(
        "ALTER TABLE series ADD ratio_of TEXT; ALTER TABLE series ADD ratio_to TEXT; PRAGMA "
        "user_version = 2");
    SQLite::Statement link(database, "UPDATE series SET ratio_of = ?, ratio_to = ? WHERE name = ?");
    for (SQLite::Statement row(database, "SELECT name FROM series"); row.executeStep();) {
      const std::string name = row.getColumn(0).getString();
      const RatioTerms terms = version1_ratio_terms(name);
      rebound(link, terms.time, terms.naive, name).exec();
    }
  }
}

class HistoryWriter {
 public:
  explicit HistoryWriter(SQLite::Database& database)
      : database_(database),
        find_series_(database, "SELECT * FROM series WHERE name = ? AND machine = ?"),
        add_series_(database, "INSERT INTO series (name, machine) VALUES (?, ?)"),
        set_traits_(database,
                    "UPDATE series SET unit = ?2, better = nullif(?3, ''), exact = nullif(?4, -1), "
                    "ratio_of = ?5, ratio_to = ?6 WHERE id = ?1"),
        find_build_(database,
                    "SELECT id FROM builds WHERE commit_id = ? AND kernel = ? AND perf = ?"),
        add_build_(database, "INSERT INTO builds (commit_id, kernel, perf) VALUES (?, ?, ?)"),
        add_point_(database,
                   "INSERT INTO points VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING") {}

  void add(const Batch& batch) {
    for (const auto& [id, series] : batch.series) {
      const auto [row, factor] = series_row(id, series.traits, batch.origin);
      if (!std::ranges::all_of(series.points, [by = factor](const HistoryPoint& point) {
            return std::isfinite(point.value * by);
          })) {
        throw InputError(fmt::format("{}: a value of {} is too large in the series' unit",
                                     batch.origin, quote_input(id.name)));
      }
      add_points(row, series.points, factor);
    }
  }

  const AddedPoints& added() const { return added_; }

 private:
  // The series' row, with what `said` adds to it, and the factor to its stored unit.
  std::pair<std::int64_t, double> series_row(const SeriesId& id, const SeriesTraits& said,
                                             const std::string& origin) {
    const bool known = rebound(find_series_, id.name, id.machine).executeStep();
    const SeriesTraits stored = known ? stored_traits(find_series_) : SeriesTraits();
    if (!known) {
      rebound(add_series_, id.name, id.machine).exec();
      ++added_.new_series;
    }
    const std::int64_t row =
        known ? find_series_.getColumn(0).getInt64() : database_.getLastInsertRowid();
    const std::optional<double> factor = unit_factor(said.unit, stored.unit);
    if (!factor) {
      throw InputError(
          fmt::format("{}: {} is in {}, but in {} in the history; convert it or rename it", origin,
                      quote_input(id.name), quote_input(said.unit), quote_input(stored.unit)));
    }
    const SeriesTraits merged{.unit = stored.unit.empty() ? said.unit : stored.unit,
                              .better = said.better ? said.better : stored.better,
                              .exact = said.exact ? said.exact : stored.exact,
                              .ratio = said.ratio.time.empty() ? stored.ratio : said.ratio};
    const std::string better(merged.better ? name(*merged.better) : "");
    if (known && merged.better.value_or(Better::kLower) != stored.better.value_or(Better::kLower)) {
      added_.notes.push_back(fmt::format("{}: {} is now better for {}", origin, better, id.name));
    }
    if (merged != stored) {
      rebound(set_traits_, row, merged.unit, better, merged.exact ? int{*merged.exact} : -1,
              merged.ratio.time, merged.ratio.naive)
          .exec();
    }
    return {row, *factor};
  }

  std::int64_t build_row(const Build* build) {
    std::int64_t& row = builds_[build];
    if (row != 0) return row;
    if (rebound(find_build_, build->commit, build->kernel, build->perf).executeStep()) {
      return row = find_build_.getColumn(0).getInt64();
    }
    rebound(add_build_, build->commit, build->kernel, build->perf).exec();
    return row = database_.getLastInsertRowid();
  }

  void add_points(std::int64_t series, std::vector<HistoryPoint> points, double factor) {
    std::ranges::stable_sort(points, {}, [](const HistoryPoint& it) { return it.when.seconds; });
    std::map<std::pair<double, const Build*>, int> repeats;
    int position = 0;
    std::int64_t time = -1;
    for (const auto& [when, value, build, spread] : points) {
      throw_if_interrupted();
      if (std::exchange(time, when.seconds) != when.seconds) {
        repeats.clear();
        position = 0;
      }
      const int repeat = repeats[{value, build}]++;
      rebound(add_point_, series, time, value * factor, build_row(build), repeat, position++,
              int{when.has_time});
      ++(add_point_.exec() > 0 ? added_.fresh : added_.already_there);
    }
  }

  SQLite::Database& database_;
  SQLite::Statement find_series_;
  SQLite::Statement add_series_;
  SQLite::Statement set_traits_;
  SQLite::Statement find_build_;
  SQLite::Statement add_build_;
  SQLite::Statement add_point_;
  std::unordered_map<const Build*, std::int64_t> builds_;
  AddedPoints added_;
};

using StoredBuilds = std::unordered_map<std::int64_t, Build>;

StoredBuilds stored_builds(SQLite::Database& database) {
  StoredBuilds builds;
  SQLite::Statement row(database, "SELECT id, commit_id, kernel, perf FROM builds");
  while (row.executeStep()) {
    builds[row.getColumn(0).getInt64()] = {
        row.getColumn(1).getString(), row.getColumn(2).getString(), row.getColumn(3).getString()};
  }
  return builds;
}

// Sorted by what the points hold, so that the order in which files were added never shows.
std::vector<HistoryPoint> stored_points(SQLite::Statement& row, StoredBuilds& builds) {
  std::vector<std::pair<int, HistoryPoint>> placed;
  while (row.executeStep()) {
    placed.push_back({row.getColumn(0).getInt(),
                      {.when = {row.getColumn(1).getInt64(), row.getColumn(2).getInt() != 0},
                       .value = row.getColumn(3).getDouble(),
                       .build = &builds[row.getColumn(4).getInt64()]}});
  }
  const auto order = [](const std::pair<int, HistoryPoint>& it) {
    return std::tie(it.second.when.seconds, it.first, *it.second.build, it.second.value);
  };
  if (!std::ranges::is_sorted(placed, {}, order)) std::ranges::sort(placed, {}, order);
  std::vector<HistoryPoint> points(placed.size());
  std::ranges::transform(placed, points.begin(), [](const auto& it) { return it.second; });
  return points;
}

}  // namespace

HistoryStore::HistoryStore(std::string path, Mode mode) : path_(std::move(path)) {
  std::error_code error;
  // SQLite gives a meaning of its own to relative names such as ":memory:" and "file:x".
  const std::filesystem::path whole = std::filesystem::absolute(path_);
  if (mode == Mode::kCreate) {
    std::filesystem::create_directories(whole.parent_path(), error);
  } else if (!std::filesystem::exists(whole, error)) {
    throw InputError(path_ +
                     ": there is no history here; make one with `perfrig track add`, or give --db");
  }
  // A reader too opens it for writing where it may, to roll back what a killed writer left.
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                    (mode == Mode::kCreate ? SQLITE_OPEN_CREATE : 0);
  with_history_errors(
      path_, [&] { database_ = std::make_unique<SQLite::Database>(whole.string(), flags); });
  sqlite3_busy_handler(database_->getHandle(), wait_for_history, nullptr);
}

HistoryStore::~HistoryStore() = default;

AddedPoints HistoryStore::add(std::span<const Batch> batches) {
  return with_history_errors(path_, [&] {
    // EXTRA also syncs the folder, so that a power cut cannot bring the journal back.
    database_->exec("PRAGMA synchronous = EXTRA; PRAGMA cache_size = -65536");
    SQLite::Transaction transaction(*database_, SQLite::TransactionBehavior::IMMEDIATE);
    upgrade_history(*database_, history_version(*database_, path_));
    AddedPoints added = [&] {
      HistoryWriter writer(*database_);
      for (const Batch& batch : batches) writer.add(batch);
      return writer.added();
    }();
    transaction.commit();
    return added;
  });
}

void HistoryStore::read(std::int64_t until, const Visitor& visit) {
  with_history_errors(path_, [&] {
    const SQLite::Transaction snapshot(*database_);
    if (history_version(*database_, path_) == 0) return;
    StoredBuilds builds = stored_builds(*database_);
    SQLite::Statement row(*database_, "SELECT * FROM series ORDER BY name, machine");
    SQLite::Statement points(
        *database_,
        "SELECT position, time, timed, value, build FROM points WHERE series = ? AND time <= ?");
    while (row.executeStep()) {
      throw_if_interrupted();
      const HistorySeries series{
          stored_traits(row),
          stored_points(rebound(points, row.getColumn(0).getInt64(), until), builds)};
      if (!series.points.empty())
        visit({row.getColumn(1).getString(), row.getColumn(2).getString()}, series);
    }
  });
}

}  // namespace perfrig::harness
