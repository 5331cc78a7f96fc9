// What `track check` and `track accept` are asked, and their work.
#pragma once

#include "harness/results/results.h"
#include "harness/statistics/shifts.h"

namespace perfrig::harness {

inline constexpr const char* kDefaultAcceptances = "perfrig-accepted.csv";

struct TrackRequest {
  std::string db = "perfrig-history.db";
  // Points after this day are not seen.
  std::optional<std::string> as_of;
  std::string accepted = kDefaultAcceptances;
  double least_percent = 100 * kDefaultLeastShift;
  // The alerts or series to accept; none for all.
  std::vector<std::string> names;
  std::string reason;
};

Results check_history(const TrackRequest& request);
Results accept_regressions(const TrackRequest& request);

}  // namespace perfrig::harness
