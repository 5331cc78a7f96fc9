// Judges a history: its changes, their alerts and states, and what a report shows of each series.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "harness/history/acceptances.h"
#include "harness/history/store.h"
#include "harness/results/run.h"
#include "harness/stats/shifts.h"

namespace perfrig::harness {

struct ReviewOptions {
  // Later points are not seen.
  std::int64_t until = kEndOfTime;
  double least_shift = kDefaultLeastShift;
  std::vector<Acceptance> acceptances;
};

// Fills the run's `series` and `changes`, the latter in order of date.
void review_history(HistoryStore& store, const ReviewOptions& options, Run& run);

}  // namespace perfrig::harness
