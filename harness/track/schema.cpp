#include "harness/track/schema.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/track/version1.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

// "PRIG".
constexpr int kHistoryApplicationId = 0x50524947;
constexpr int kHistoryVersion = 3;
constexpr int kVersion1SeriesColumns = 6;
constexpr int kVersion2SeriesColumns = 8;

// That of version 1. `repeat` tells apart points that one file holds more than once. `position`
// keeps the order of adding among the points of one time; `timed` is 0 for a bare date.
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

}  // namespace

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

std::string stored_program(const SQLite::Statement& row) {
  return row.getColumnCount() > kVersion2SeriesColumns ? row.getColumn("program").getString() : "";
}

const char* spread_columns(int version) { return version < 3 ? "0, 0" : "repetitions, deviation"; }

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
  if (version < 3) {
    database.exec(
        "CREATE TABLE IF NOT EXISTS gaps (series INTEGER NOT NULL REFERENCES series, time INTEGER "
        "NOT NULL, "
        "PRIMARY KEY (series, time)) WITHOUT ROWID; "
        "ALTER TABLE series ADD program TEXT; "
        "ALTER TABLE points ADD repetitions INTEGER NOT NULL DEFAULT 0; "
        "ALTER TABLE points ADD deviation REAL NOT NULL DEFAULT 0; PRAGMA user_version = 3");
  }
}

}  // namespace perfrig::harness
