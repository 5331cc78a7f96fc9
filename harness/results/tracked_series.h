// A series of a history, with as much of it as a report shows.
#pragma once

#include <cstdint>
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
  // The rest of the history has gone on without it.
  bool stopped = false;
  int points = 0;
  std::optional<Moment> last_date;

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

}  // namespace perfrig::harness
