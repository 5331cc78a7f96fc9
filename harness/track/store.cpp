#include "harness/track/store.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <filesystem>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "harness/system/interrupt.h"
#include "harness/system/memory.h"
#include "harness/track/schema.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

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

// One transaction, which `change` sees in the newest version.
template <typename Change>
auto changing_history(SQLite::Database& database, const std::string& path, Change change) {
  return with_history_errors(path, [&] {
    // EXTRA also syncs the folder, so that a power cut cannot bring the journal back.
    database.exec("PRAGMA synchronous = EXTRA; PRAGMA cache_size = -65536");
    SQLite::Transaction transaction(database, SQLite::TransactionBehavior::IMMEDIATE);
    upgrade_history(database, history_version(database, path));
    auto outcome = change();
    transaction.commit();
    return outcome;
  });
}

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

// By time, and then as they were added. Before version 3, each file counted its positions from 0.
std::vector<HistoryPoint> stored_points(SQLite::Statement& row, StoredBuilds& builds) {
  std::vector<std::pair<int, HistoryPoint>> placed;
  while (row.executeStep()) {
    placed.push_back({row.getColumn(0).getInt(),
                      {.when = {row.getColumn(1).getInt64(), row.getColumn(2).getInt() != 0},
                       .value = row.getColumn(3).getDouble(),
                       .build = &builds[row.getColumn(4).getInt64()],
                       .spread = {row.getColumn(5).getInt(), row.getColumn(6).getDouble()}}});
  }
  const auto order = [](const std::pair<int, HistoryPoint>& it) {
    return std::tie(it.second.when.seconds, it.first, *it.second.build, it.second.value);
  };
  if (!std::ranges::is_sorted(placed, {}, order)) std::ranges::sort(placed, {}, order);
  std::vector<HistoryPoint> points(placed.size());
  std::ranges::transform(placed, points.begin(), [](const auto& it) { return it.second; });
  return points;
}

std::vector<Moment> stored_gaps(SQLite::Database& database, std::int64_t series,
                                std::int64_t until) {
  std::vector<Moment> gaps;
  SQLite::Statement row(database,
                        "SELECT time FROM gaps WHERE series = ? AND time <= ? ORDER BY time");
  for (rebound(row, series, until); row.executeStep();) {
    const std::int64_t time = row.getColumn(0).getInt64();
    gaps.push_back({time, time % kSecondsPerDay != 0});
  }
  return gaps;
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
  return changing_history(*database_, path_, [&] { return add_batches(*database_, batches); });
}

std::vector<SelectedPoints> HistoryStore::find(const PointSelection& selection) {
  return with_history_errors(path_, [&] {
    const SQLite::Transaction snapshot(*database_);
    if (history_version(*database_, path_) == 0) return std::vector<SelectedPoints>();
    return select_points(*database_, selection);
  });
}

std::vector<SelectedPoints> HistoryStore::remove(const PointSelection& selection) {
  return changing_history(*database_, path_, [&] { return remove_points(*database_, selection); });
}

std::vector<RenamedSeries> HistoryStore::rename(const Renaming& renaming,
                                                const BeforeCommit& before_commit) {
  return changing_history(*database_, path_, [&] {
    std::vector<RenamedSeries> renamed = rename_series(*database_, renaming);
    before_commit(renamed);
    return renamed;
  });
}

void HistoryStore::read(std::int64_t until, const Visitor& visit) {
  with_history_errors(path_, [&] {
    const SQLite::Transaction snapshot(*database_);
    const int version = history_version(*database_, path_);
    if (version == 0) return;
    StoredBuilds builds = stored_builds(*database_);
    SQLite::Statement row(*database_, "SELECT * FROM series ORDER BY name, machine");
    SQLite::Statement points(*database_,
                             fmt::format("SELECT position, time, timed, value, build, {} FROM "
                                         "points WHERE series = ? AND time <= ?",
                                         spread_columns(version)));
    while (row.executeStep()) {
      throw_if_interrupted();
      const HistorySeries series{
          stored_traits(row),
          stored_points(rebound(points, row.getColumn(0).getInt64(), until), builds),
          stored_program(row), std::nullopt,
          version < 3 ? std::vector<Moment>()
                      : stored_gaps(*database_, row.getColumn(0).getInt64(), until)};
      if (!series.points.empty())
        visit({row.getColumn(1).getString(), row.getColumn(2).getString()}, series);
    }
  });
}

}  // namespace perfrig::harness
