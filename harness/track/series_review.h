// One series of a history, judged by itself.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/change.h"
#include "harness/statistics/shifts.h"
#include "harness/track/acceptances.h"
#include "harness/track/series.h"

namespace perfrig::harness {

// The least change that is raised, as a share of the level.
struct LeastChange {
  double noisy = kDefaultLeastShift;
  double exact = 0;
};

class SeriesReview {
 public:
  // Points after `latest` are dated ahead: they are named, and not judged.
  SeriesReview(const SeriesId& id, const HistorySeries& series, LeastChange least,
               std::int64_t latest);

  TrackedSeries summary() const;
  std::vector<Change> changes(const std::vector<const Acceptance*>& acceptances) const;

  // Those that are judged.
  const std::vector<HistoryPoint>& points() const { return points_; }
  // Empty, unless the newest run was of this older commit.
  const std::string& remeasured_commit() const { return remeasured_commit_; }

 private:
  Better better() const { return traits_.better.value_or(Better::kLower); }
  SeriesStatus status() const;
  void find_shifts(LeastChange least);
  Change change_of(const Shift& shift) const;
  std::optional<std::size_t> accepted_change(const Acceptance& acceptance,
                                             const std::vector<Change>& changes) const;

  const SeriesId& id_;
  const SeriesTraits& traits_;
  std::vector<HistoryPoint> points_;
  std::vector<Moment> ahead_;
  std::string remeasured_commit_;
  std::vector<double> values_;
  bool exact_ = false;
  std::vector<Shift> shifts_;
};

}  // namespace perfrig::harness
