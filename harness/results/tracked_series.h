// A series of a history, with as much of it as a report shows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/system/moment.h"

namespace perfrig::harness {

// A series for which neither is better is kept and plotted, but never judged.
enum class Better { kLower, kHigher, kNeither };

enum class SeriesStatus { kJudged, kTooShort, kNotJudged };

struct VersionChange {
  Moment date;
  // Such as "kernel 6.1 → 6.12".
  std::string text;
};

struct TrackedSeries {
  std::string name;
  std::string machine;
  std::string unit;
  Better better = Better::kLower;
  bool exact = false;
  SeriesStatus status = SeriesStatus::kJudged;
  // The rest of the history has gone on without it, or its newest run gave no value.
  bool stopped = false;
  int points = 0;
  // Of the last point that is judged, and of a gap or an error that came after it.
  std::optional<Moment> last_date;
  std::optional<Moment> last_gap;
  // Of the points that are dated over a day ahead. They count in `points`, and nowhere else.
  std::vector<Moment> ahead;

  // The points to plot: all, or a selection that has the last. Times are seconds since 1970, UTC.
  std::vector<std::int64_t> times;
  std::vector<double> values;
  // Empty if no point has one.
  std::vector<std::string> commits;
  std::vector<VersionChange> versions;
};

// One that has stopped says nothing about the newest build.
inline bool has_verdict(const TrackedSeries& series) {
  return series.status == SeriesStatus::kJudged && !series.stopped;
}

// Whether a series holds no figure, but a point for each run that was cut short.
inline bool marks_cut_runs(const std::string& name, const std::string& unit) {
  return unit == "failures" && name.find("check run-complete on ") != std::string::npos;
}

// Of the series that may be judged; of the others only if there is no such series.
inline std::optional<Moment> newest_point(std::span<const TrackedSeries> all) {
  std::optional<Moment> judged;
  std::optional<Moment> other;
  for (const TrackedSeries& series : all) {
    std::optional<Moment>& newest = series.status == SeriesStatus::kNotJudged ? other : judged;
    newest = std::max(newest, series.last_date);
  }
  return judged ? judged : other;
}

}  // namespace perfrig::harness
