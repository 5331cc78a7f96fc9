// What `track check` and `track accept` are asked, and their work.
#pragma once

#include "harness/results/results.h"
#include "harness/track/review.h"

namespace perfrig::harness {

inline constexpr const char* kDefaultHistory = "perfrig-history.db";
inline constexpr const char* kDefaultAcceptances = "perfrig-accepted.csv";

struct TrackRequest {
  std::string db = kDefaultHistory;
  // Points after this day are not seen.
  std::optional<std::string> as_of;
  std::string accepted = kDefaultAcceptances;
  std::vector<Threshold> thresholds;
  SeriesChoice choice;
  // What tonight's run must have: at most this age in days, and this commit.
  std::optional<double> max_age;
  std::optional<std::string> expected_commit;
  // For links to commits.
  std::string repo_url;
  // The alerts or series to accept; none for all.
  std::vector<std::string> names;
  std::string reason;
};

Results check_history(const TrackRequest& request);
Results accept_regressions(const TrackRequest& request);

}  // namespace perfrig::harness
