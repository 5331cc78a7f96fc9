#include "harness/results/exit_status.h"

#include <algorithm>

namespace perfrig::harness {
namespace {

// A live machine was verified, but even its simplest counter could not be opened. On a snapshot,
// both checks are skips.
bool verified_without_counters(const Run& run) {
  const auto has = [&](const char* name, Result result) {
    return std::ranges::any_of(run.checks, [&](const Check& check) {
      return check.name == name && check.result == result;
    });
  };
  return has("perf-event-paranoid", Result::kWarn) && has("page-faults", Result::kSkip);
}

}  // namespace

int exit_status(const Run& run) {
  const auto newly_failed = [](const Check& check) {
    return check.result == Result::kFail && !check.known;
  };
  const auto skipped = [](const Check& check) { return check.result == Result::kSkip; };
  const auto no_longer_runs = [&](const Check& check) {
    return skipped(check) && check.baseline == Result::kPass;
  };

  if (a_gate_is(run.verdicts, Outcome::kRegressed) ||
      std::ranges::any_of(run.checks, newly_failed) ||
      std::ranges::any_of(run.changes, is_open_regression)) {
    return kExitFailed;
  }
  const bool nothing_ran =
      !run.checks.empty() && std::ranges::all_of(run.checks, skipped) && run.measurements.empty();
  const bool undecided = a_gate_is(run.verdicts, Outcome::kInconclusive) ||
                         std::ranges::any_of(run.checks, no_longer_runs);
  const bool nothing_judged = !run.series.empty() && std::ranges::none_of(run.series, has_verdict);
  if (verified_without_counters(run)) return kExitSkipped;
  return undecided || nothing_ran || nothing_judged ? kExitSkipped : kExitOk;
}

}  // namespace perfrig::harness
