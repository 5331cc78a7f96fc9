// A step in a tracked series, or a change of its noise.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/statistics/outcome.h"
#include "harness/system/moment.h"

namespace perfrig::harness {

// A suspect change is too young to confirm, and fails nothing.
enum class ChangeState { kOpen, kAccepted, kGone, kSuspect };

enum class ChangeKind { kStep, kDrift, kExact, kNoise, kAlternation };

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
  // Where the date is in doubt, the range that most likely holds the change.
  std::string widest_before;
  std::string widest_commit;
  // Such as "kernel 6.1 → 6.12", between those two points.
  std::vector<std::string> versions;

  // The date on which the evidence first sufficed, and its score then, in standard errors.
  std::optional<Moment> raised;
  double score = 0;
  // That was in the history's newest night.
  bool is_new = false;
  // One night's deviation, in the series' unit; for kNoise, before and after.
  double noise = 0;
  double noise_after = 0;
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

inline bool is_suspect_regression(const Change& change) {
  return change.outcome == Outcome::kRegressed && change.state == ChangeState::kSuspect;
}

inline bool awaits_acceptance(const Change& change) {
  return is_open_regression(change) || is_suspect_regression(change);
}

inline bool moves_level(const Change& change) {
  return change.kind != ChangeKind::kNoise && change.kind != ChangeKind::kAlternation;
}

}  // namespace perfrig::harness
