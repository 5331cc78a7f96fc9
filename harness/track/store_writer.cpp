#include "harness/track/store_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "harness/results/names.h"
#include "harness/system/interrupt.h"
#include "harness/system/unicode.h"
#include "harness/track/import.h"
#include "harness/track/schema.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

// Points this close are of one night's job.
constexpr std::int64_t kOneJobSeconds = 6 * std::int64_t{3600};

// What a stored series has around the time of a point that is to be added.
enum class Neighbour { kNone, kItself, kSameCommit, kOtherCommit };

class HistoryWriter {
 public:
  explicit HistoryWriter(SQLite::Database& database)
      : database_(database),
        find_series_(database, "SELECT * FROM series WHERE name = ? AND machine = ?"),
        add_series_(database, "INSERT INTO series (name, machine) VALUES (?, ?)"),
        set_traits_(database,
                    "UPDATE series SET unit = ?2, better = nullif(?3, ''), exact = nullif(?4, -1), "
                    "ratio_of = ?5, ratio_to = ?6, program = ?7 WHERE id = ?1"),
        find_build_(database,
                    "SELECT id FROM builds WHERE commit_id = ? AND kernel = ? AND perf = ?"),
        add_build_(database, "INSERT INTO builds (commit_id, kernel, perf) VALUES (?, ?, ?)"),
        add_point_(database,
                   "INSERT INTO points VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"),
        last_time_(database, "SELECT coalesce(max(time), -1) FROM points WHERE series = ?"),
        next_position_(
            database,
            "SELECT coalesce(max(position) + 1, 0) FROM points WHERE series = ? AND time = ?"),
        near_points_(database,
                     "SELECT time, value, commit_id FROM points JOIN builds ON build = builds.id "
                     "WHERE series = ? AND time BETWEEN ? AND ?") {}

  void add(const Batch& batch) {
    for (const auto& [given, series] : batch.series) {
      const SeriesId id = batch.has_common_names ? own_series(given, series) : given;
      const auto [row, factor] = series_row(id, series, batch);
      if (!std::ranges::all_of(series.points, [by = factor](const HistoryPoint& point) {
            return std::isfinite(point.value * by) && std::isfinite(point.spread.deviation * by);
          })) {
        throw InputError(fmt::format("{}: a value of {} is too large in the series' unit",
                                     batch.origin, quote_input(id.name)));
      }
      add_points(row, series.points, factor);
    }
  }

  // Of series that are stored. A series that has never had a point cannot have stopped.
  void add_gaps(const Batch& batch) {
    SQLite::Statement mark(
        database_,
        "INSERT OR IGNORE INTO gaps SELECT id, ?4 FROM series WHERE name BETWEEN ?1 AND ?2 AND "
        "machine = ?3 AND NOT EXISTS (SELECT 1 FROM points WHERE series = id AND time BETWEEN ?5 "
        "AND ?4)");
    for (const auto& [id, when, of] : batch.gaps) {
      throw_if_interrupted();
      rebound(mark, id.name, of == Gap::Of::kSeries ? id.name : id.name + "\xff", id.machine,
              when.seconds, when.seconds - (of == Gap::Of::kRun ? kOneJobSeconds : 0))
          .exec();
    }
  }

  AddedPoints finish() {
    for (const auto& [lead, names] : remarks_)
      added_.notes.push_back(names_after(lead, {names.begin(), names.end()}));
    return added_;
  }

 private:
  // Of the row that `find_series_` stands on.
  Neighbour neighbour_of(const HistorySeries& series) {
    const HistoryPoint& point = series.points.front();
    const double value =
        point.value * unit_factor(series.traits.unit, stored_traits(find_series_).unit).value_or(1);
    const std::int64_t time = point.when.seconds;
    rebound(near_points_, find_series_.getColumn(0).getInt64(), time - kOneJobSeconds,
            time + kOneJobSeconds);
    Neighbour neighbour = Neighbour::kNone;
    while (near_points_.executeStep()) {
      if (near_points_.getColumn(0).getInt64() == time &&
          near_points_.getColumn(1).getDouble() == value)
        return Neighbour::kItself;
      if (neighbour == Neighbour::kSameCommit) continue;
      neighbour = near_points_.getColumn(2).getString() == point.build->commit
                      ? Neighbour::kSameCommit
                      : Neighbour::kOtherCommit;
    }
    return neighbour;
  }

  // Two programs that report in one night are two series. One that takes over from another, as
  // after a new file name, goes on with its series.
  SeriesId own_series(const SeriesId& id, const HistorySeries& series) {
    const std::string& program = series.program;
    SeriesId apart{program + ": " + id.name, id.machine};
    if (!program.empty() && rebound(find_series_, apart.name, id.machine).executeStep())
      return apart;
    if (!rebound(find_series_, id.name, id.machine).executeStep()) return id;
    const std::string owner = stored_program(find_series_);
    const Neighbour neighbour = neighbour_of(series);
    if (neighbour == Neighbour::kItself) return id;
    if (program.empty() || owner.empty() || owner == program) {
      if (neighbour == Neighbour::kSameCommit) {
        remarks_
            ["Several files of one night have these names; if they are of different programs, add "
             "each with its own --prefix"]
                .insert(id.name);
      }
      return id;
    }
    const std::string commit = series.points.front().build->commit.substr(0, 7);
    const bool named_by_commit = commit.size() == 7 && program.find(commit) != std::string::npos;
    if (neighbour == Neighbour::kNone ||
        (neighbour == Neighbour::kOtherCommit && named_by_commit)) {
      remarks_[fmt::format(
                   "{} goes on with series of {}; if it is another program, add it with --prefix",
                   program, owner)]
          .insert(id.name);
      return id;
    }
    remarks_[fmt::format("{} has names that {} has too, so these are series of their own", program,
                         owner)]
        .insert(apart.name);
    return apart;
  }

  // A stored series keeps its direction until somebody says otherwise. None stored means lower.
  std::optional<Better> direction_of(const SeriesId& id, const HistorySeries& series,
                                     std::optional<Better> stored, bool is_new) {
    if (series.traits.better || stored) return series.traits.better ? series.traits.better : stored;
    const std::optional<Better> likely = series.likely_better;
    if (is_new && !likely) {
      remarks_
          ["Neither unit nor name shows a direction, so lower is better unless --better says "
           "otherwise"]
              .insert(id.name);
    } else if (!is_new && likely == Better::kHigher) {
      remarks_
          ["Higher looks better for these, but they keep the lower that they were stored with "
           "until --better says which"]
              .insert(id.name);
    }
    return is_new && likely != Better::kLower ? likely : std::nullopt;
  }

  // The series' row, with what `series` adds to it, and the factor to its stored unit.
  std::pair<std::int64_t, double> series_row(const SeriesId& id, const HistorySeries& series,
                                             const Batch& batch) {
    const SeriesTraits& said = series.traits;
    const std::string& origin = batch.origin;
    const bool known = rebound(find_series_, id.name, id.machine).executeStep();
    const SeriesTraits stored = known ? stored_traits(find_series_) : SeriesTraits();
    const std::string owner = known ? stored_program(find_series_) : "";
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
    const SeriesTraits merged{
        .unit = stored.unit.empty() ? said.unit : stored.unit,
        .better = direction_of(id, series, stored.better, !known && !batch.is_export),
        .exact = said.exact ? said.exact : stored.exact,
        .ratio = said.ratio.time.empty() ? stored.ratio : said.ratio};
    const std::string better(merged.better ? name(*merged.better) : "");
    if (known && merged.better.value_or(Better::kLower) != stored.better.value_or(Better::kLower)) {
      added_.notes.push_back(fmt::format("{}: {} is now better for {}", origin, better, id.name));
    }
    // An old file that is added again does not take the series back.
    const bool takes_over = !series.program.empty() && series.program != owner &&
                            (owner.empty() || series.points.back().when.seconds > last_time(row));
    if (merged != stored || takes_over) {
      rebound(set_traits_, row, merged.unit, better, merged.exact ? int{*merged.exact} : -1,
              merged.ratio.time, merged.ratio.naive, takes_over ? series.program : owner)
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

  std::int64_t last_time(std::int64_t series) {
    rebound(last_time_, series).executeStep();
    return last_time_.getColumn(0).getInt64();
  }

  int next_position(std::int64_t series, std::int64_t time) {
    rebound(next_position_, series, time).executeStep();
    return next_position_.getColumn(0).getInt();
  }

  void add_points(std::int64_t series, std::vector<HistoryPoint> points, double factor) {
    std::ranges::stable_sort(points, {}, [](const HistoryPoint& it) { return it.when.seconds; });
    std::map<std::pair<double, const Build*>, int> repeats;
    const std::int64_t stored_until = last_time(series);
    int position = 0;
    std::int64_t time = -1;
    for (const auto& [when, value, build, spread] : points) {
      throw_if_interrupted();
      if (std::exchange(time, when.seconds) != when.seconds) {
        repeats.clear();
        position = time > stored_until ? 0 : next_position(series, time);
      }
      const int repeat = repeats[{value, build}]++;
      rebound(add_point_, series, time, value * factor, build_row(build), repeat, position++,
              int{when.has_time}, spread.count, spread.deviation * factor);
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
  SQLite::Statement last_time_;
  SQLite::Statement next_position_;
  SQLite::Statement near_points_;
  std::unordered_map<const Build*, std::int64_t> builds_;
  // Each is said once, with the series that it holds for.
  std::map<std::string, std::set<std::string>> remarks_;
  AddedPoints added_;
};

}  // namespace

AddedPoints add_batches(SQLite::Database& database, std::span<const Batch> batches) {
  HistoryWriter writer(database);
  for (const Batch& batch : batches) writer.add(batch);
  for (const Batch& batch : batches) writer.add_gaps(batch);
  return writer.finish();
}

}  // namespace perfrig::harness
