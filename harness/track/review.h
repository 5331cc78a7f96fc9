// Judges a history: its changes, their alerts and states, and what a report shows of each series.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "harness/results/results.h"
#include "harness/statistics/shifts.h"
#include "harness/track/acceptances.h"
#include "harness/track/store.h"

namespace perfrig::harness {

struct ReviewOptions {
  // Later points are not seen.
  std::int64_t until = kEndOfTime;
  double least_shift = kDefaultLeastShift;
  std::vector<Acceptance> acceptances;
};

// Gives `series` and `changes`, the latter in order of date.
Results review_history(HistoryStore& store, const ReviewOptions& options);

}  // namespace perfrig::harness
