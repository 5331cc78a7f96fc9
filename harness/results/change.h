// A step in a tracked series.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/statistics/outcome.h"
#include "harness/system/moment.h"

namespace perfrig::harness {

enum class ChangeState { kOpen, kAccepted, kGone };

enum class ChangeKind { kStep, kDrift, kExact };

// What a strategy's ratio to naive says about a change of its time.
enum class ChangeCause { kUnknown, kCode, kMachine, kNaive };

struct Change {
  std::string series;
  // Of the first changed point.
  Moment date;
  // `after` over `before`; absent unless `before` is positive.
  std::optional<double> ratio;
  Outcome outcome = Outcome::kRegressed;
  ChangeState state = ChangeState::kOpen;

  std::string machine;
  // Shared by the changes of one night that have the same outcome.
  std::string alert;
  ChangeKind kind = ChangeKind::kStep;
  double before = 0;
  double after = 0;
  std::string unit;
  // Of the last unchanged point, and of the first changed one.
  std::string commit_before;
  std::string commit;
  // Such as "kernel 6.1 → 6.12", between those two points.
  std::vector<std::string> versions;

  // The date on which the evidence first sufficed, and its score then, in standard errors.
  std::optional<Moment> raised;
  double score = 0;
  // One night's deviation, in the series' unit.
  double noise = 0;
  // From the first changed point to the series' end.
  int points = 0;
  ChangeCause cause = ChangeCause::kUnknown;

  // Of the acceptance that matches. A change that has outgrown it is open again.
  std::string reason;
  std::string accepted_size;
};

inline bool is_open_regression(const Change& change) {
  return change.outcome == Outcome::kRegressed && change.state == ChangeState::kOpen;
}

}  // namespace perfrig::harness
