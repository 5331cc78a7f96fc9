// Judges a history: its changes, their alerts and states, and what a report shows of each series.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/results.h"
#include "harness/statistics/shifts.h"
#include "harness/track/acceptances.h"
#include "harness/track/store.h"

namespace perfrig::harness {

// A pattern is a series' name, with or without its machine as reports print it, or a shell pattern.
struct SeriesChoice {
  // All series, if there is none.
  std::vector<std::string> patterns;
  std::vector<std::string> skipped;
  std::optional<std::string> machine;
};

// The least change that is raised, as a share of the level. Without a pattern it is that of all
// noisy series; with one it holds for exact counts too.
struct Threshold {
  std::string pattern;
  double least = kDefaultLeastShift;
};

struct ReviewOptions {
  // The end of the day as of which it is judged. Later points are not seen.
  std::optional<std::int64_t> until;
  // Points over a day later than this, and than `until`, are dated ahead.
  std::int64_t now = kEndOfTime - kSecondsPerDay;
  // Of those with a pattern that matches, the last decides.
  std::vector<Threshold> thresholds;
  SeriesChoice choice;
  std::vector<Acceptance> acceptances;
};

// Gives the chosen `series` and their `changes`, the latter in order of date. An alert has the same
// name whatever is chosen. Throws InputError for a choice that matches nothing.
Results review_history(HistoryStore& store, const ReviewOptions& options);

}  // namespace perfrig::harness
