#include "harness/results/exit_status.h"

#include <algorithm>

namespace perfrig::harness {

int exit_status(const Run& run) {
  const auto a_gate_is = [&](Outcome outcome) {
    return std::ranges::any_of(run.verdicts, [&](const Verdict& verdict) {
      return verdict.gate && verdict.outcome == outcome;
    });
  };
  const auto newly_failed = [](const Check& check) {
    return check.result == Result::kFail && !check.known;
  };
  const auto skipped = [](const Check& check) { return check.result == Result::kSkip; };
  const auto no_longer_runs = [&](const Check& check) {
    return skipped(check) && check.baseline == Result::kPass;
  };

  if (a_gate_is(Outcome::kRegressed) || std::ranges::any_of(run.checks, newly_failed) ||
      std::ranges::any_of(run.changes, is_open_regression)) {
    return kExitFailed;
  }
  const bool nothing_ran =
      !run.checks.empty() && std::ranges::all_of(run.checks, skipped) && run.measurements.empty();
  const bool undecided =
      a_gate_is(Outcome::kInconclusive) || std::ranges::any_of(run.checks, no_longer_runs);
  const bool nothing_judged =
      !run.series.empty() &&
      std::ranges::count(run.series, SeriesStatus::kJudged, &TrackedSeries::status) == 0;
  return undecided || nothing_ran || nothing_judged ? kExitSkipped : kExitOk;
}

}  // namespace perfrig::harness
