#include "harness/track/store_edits.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "harness/system/interrupt.h"
#include "harness/system/unicode.h"
#include "harness/track/schema.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

using SeriesRows = std::map<SeriesId, std::int64_t>;

constexpr const char* kSelectedPoints =
    "FROM points WHERE series = ?1 AND time BETWEEN ?2 AND ?3 AND (?4 = '' OR build IN (SELECT id "
    "FROM builds "
    "WHERE commit_id = ?4 OR (length(?4) >= 7 AND substr(commit_id, 1, length(?4)) = ?4)))";
constexpr const char* kSelectedGaps = "FROM gaps WHERE series = ? AND time BETWEEN ? AND ?";

SeriesRows series_rows(SQLite::Database& database, const std::optional<std::string>& machine) {
  SeriesRows rows;
  for (SQLite::Statement row(database, "SELECT name, machine, id FROM series");
       row.executeStep();) {
    const SeriesId id{row.getColumn(0).getString(), row.getColumn(1).getString()};
    if (machine.value_or(id.machine) == id.machine) rows[id] = row.getColumn(2).getInt64();
  }
  if (machine && rows.empty()) {
    throw InputError("no series is of the machine " + quote_input(*machine) +
                     "; `perfrig track export` lists them");
  }
  return rows;
}

// The series called `name`, or else those that it `fits`.
template <typename Fits>
SeriesRows series_called(const SeriesRows& all, const std::string& name, Fits fits) {
  const bool exact =
      std::ranges::any_of(all, [&](const auto& it) { return it.first.name == name; });
  SeriesRows found;
  std::vector<std::string> others;
  for (const auto& [id, row] : all) {
    if (exact ? id.name == name : fits(id.name)) found[id] = row;
    if (found.empty()) others.push_back(id.name);
  }
  if (!found.empty()) return found;
  throw InputError("no series is called " + quote_input(name) + suggest(name, others) +
                   " (`perfrig track export` lists them)");
}

SeriesRows selected_series(SQLite::Database& database, const PointSelection& selection) {
  const SeriesRows all = series_rows(database, selection.machine);
  SeriesRows selected;
  for (const std::string& pattern : selection.series) {
    selected.merge(series_called(all, pattern, [&](const std::string& name) {
      return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
    }));
  }
  return selection.series.empty() ? all : selected;
}

template <typename... Values>
void run_sql(SQLite::Database& database, const char* sql, const Values&... values) {
  SQLite::Statement statement(database, sql);
  rebound(statement, values...).exec();
}

// The series in the row `kept` takes in the one in `other`, whose points come later within a date.
void join_series(SQLite::Database& database, std::int64_t kept, std::int64_t other,
                 const RenamedSeries& names) {
  SQLite::Statement row(database,
                        "SELECT unit, (SELECT max(max(abs(value), deviation)) FROM points WHERE "
                        "series = id) FROM series WHERE id = ?");
  rebound(row, kept).executeStep();
  const std::string unit = row.getColumn(0).getString();
  rebound(row, other).executeStep();
  const std::string other_unit = row.getColumn(0).getString();
  const std::optional<double> factor = unit_factor(other_unit, unit);
  if (!factor || !std::isfinite(*factor * row.getColumn(1).getDouble())) {
    throw InputError(fmt::format("{} is in {} and {} in {}, so they cannot be one series",
                                 quote_input(names.from.name), quote_input(unit),
                                 quote_input(names.to), quote_input(other_unit)));
  }
  row.reset();
  run_sql(database,
          "INSERT OR IGNORE INTO points SELECT ?1, time, value * ?3, build, repeat, position + "
          "(SELECT max(position) + 1 FROM points WHERE series = ?1), "
          "timed, repetitions, deviation * ?3 FROM points WHERE series = ?2",
          kept, other, *factor);
  run_sql(database,
          "UPDATE series SET unit = ?3, program = coalesce((SELECT nullif(program, '') FROM series "
          "WHERE id = ?2), program) WHERE id = ?1",
          kept, other, unit.empty() ? other_unit : unit);
  run_sql(database, "DELETE FROM points WHERE series = ?", other);
  run_sql(database, "UPDATE OR REPLACE gaps SET series = ? WHERE series = ?", kept, other);
  run_sql(database, "DELETE FROM series WHERE id = ?", other);
}

}  // namespace

std::vector<SelectedPoints> select_points(SQLite::Database& database,
                                          const PointSelection& selection) {
  // A time and whether it has a clock time, as one number that sorts.
  SQLite::Statement found(database,
                          fmt::format("SELECT count(*), min(2 * time + timed), max(2 * time + "
                                      "timed), (SELECT count(*) FROM points WHERE series = ?1) {}",
                                      kSelectedPoints));
  const auto number = [&](int column) { return found.getColumn(column).getInt64(); };
  const auto moment = [&](int column) {
    return Moment{number(column) / 2, number(column) % 2 != 0};
  };
  // Histories before version 3 have none.
  std::optional<SQLite::Statement> gaps;
  if (selection.commit.empty() && database.tableExists("gaps"))
    gaps.emplace(database, fmt::format("SELECT count(*) {}", kSelectedGaps));
  std::vector<SelectedPoints> selected;
  for (const auto& [id, row] : selected_series(database, selection)) {
    throw_if_interrupted();
    rebound(found, row, selection.from, selection.until, selection.commit).executeStep();
    if (gaps) rebound(*gaps, row, selection.from, selection.until).executeStep();
    const auto gap_count = static_cast<std::size_t>(gaps ? gaps->getColumn(0).getInt64() : 0);
    if (number(0) == 0 && gap_count == 0) continue;
    selected.push_back({id, static_cast<std::size_t>(number(0)),
                        static_cast<std::size_t>(number(3) - number(0)), gap_count, moment(1),
                        moment(2)});
  }
  return selected;
}

std::vector<SelectedPoints> remove_points(SQLite::Database& database,
                                          const PointSelection& selection) {
  std::vector<SelectedPoints> selected = select_points(database, selection);
  SQLite::Statement drop(database, fmt::format("DELETE {}", kSelectedPoints));
  SQLite::Statement drop_gaps(database, fmt::format("DELETE {}", kSelectedGaps));
  for (const auto& [id, row] : selected_series(database, selection)) {
    throw_if_interrupted();
    rebound(drop, row, selection.from, selection.until, selection.commit).exec();
    if (!selection.commit.empty()) continue;
    rebound(drop_gaps, row, selection.from, selection.until).exec();
  }
  database.exec("DELETE FROM series WHERE NOT EXISTS (SELECT 1 FROM points WHERE series = id)");
  database.exec("DELETE FROM gaps WHERE series NOT IN (SELECT id FROM series)");
  return selected;
}

std::vector<RenamedSeries> rename_series(SQLite::Database& database, const Renaming& renaming) {
  const std::string& from = renaming.from;
  const SeriesRows all = series_rows(database, renaming.machine);
  const SeriesRows chosen = series_called(all, from, [&](const std::string& name) {
    return name.starts_with(from + ' ') || name.starts_with(from + '/') ||
           ((from.ends_with(' ') || from.ends_with('/')) && name.starts_with(from));
  });
  std::vector<RenamedSeries> renamed;
  renamed.reserve(chosen.size());
  for (const auto& [id, row] : chosen) {
    throw_if_interrupted();
    const SeriesId target{renaming.to + id.name.substr(from.size()), id.machine};
    if (chosen.contains(target)) {
      throw InputError(quote_input(target.name) +
                       " would be both an old name and a new one; choose another");
    }
    renamed.push_back({id, target.name, all.contains(target)});
    if (renamed.back().joined) join_series(database, row, all.at(target), renamed.back());
    run_sql(database, "UPDATE series SET name = ? WHERE id = ?", target.name, row);
    run_sql(database, "UPDATE series SET ratio_of = ?1 WHERE ratio_of = ?2 AND machine = ?3",
            target.name, id.name, id.machine);
    run_sql(database, "UPDATE series SET ratio_to = ?1 WHERE ratio_to = ?2 AND machine = ?3",
            target.name, id.name, id.machine);
  }
  return renamed;
}

}  // namespace perfrig::harness
