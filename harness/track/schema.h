// The history's tables in each of their versions, for the store's own files.
#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <string>

#include "harness/track/series.h"

namespace perfrig::harness {

// 0 for a file with nothing in it yet, as a first `add` that was killed leaves. Throws InputError
// for another program's database, and for a newer version.
int history_version(SQLite::Database& database, const std::string& path);

// Brings the tables to the newest version, within the caller's transaction.
void upgrade_history(SQLite::Database& database, int version);

// From a whole row of `series`, of any version.
SeriesTraits stored_traits(const SQLite::Statement& row);
std::string stored_program(const SQLite::Statement& row);

// The columns of `points` that hold a Spread, or what stands in for them.
const char* spread_columns(int version);

template <typename... Values>
SQLite::Statement& rebound(SQLite::Statement& statement, const Values&... values) {
  statement.reset();
  int place = 0;
  (statement.bind(++place, values), ...);
  return statement;
}

}  // namespace perfrig::harness
