#include "harness/results/exit_status.h"

#include <algorithm>

namespace perfrig::harness {
namespace {

bool found_a_regression(const Results& results) {
  return a_gate_is(results.verdicts, Outcome::kRegressed) ||
         std::ranges::any_of(results.checks, is_new_failure) ||
         std::ranges::any_of(results.changes, is_open_regression);
}

bool lacks_evidence(const Results& results) {
  const bool nothing_passed =
      !results.checks.empty() &&
      std::ranges::count(results.checks, Result::kPass, &Check::result) == 0;
  const bool nothing_judged =
      !results.series.empty() && std::ranges::none_of(results.series, has_verdict);
  if (results.bisect && !results.bisect->names_one()) return true;
  return nothing_passed || nothing_judged || a_gate_is(results.verdicts, Outcome::kInconclusive) ||
         std::ranges::any_of(results.checks, is_inconclusive);
}

}  // namespace

int exit_status(const Unfinished& part) {
  using enum Unfinished::Cause;
  if (part.cause == kInterrupted && part.signal > 0 && part.signal < 128) return 128 + part.signal;
  if (part.cause == kUnavailable) return kExitSkipped;
  return part.cause == kBadInput ? kExitBadInput : kExitBroken;
}

int exit_status(const Results& results) {
  if (found_a_regression(results)) return kExitFailed;
  if (!results.unfinished.empty()) {
    return exit_status(std::ranges::max(results.unfinished, {}, &Unfinished::cause));
  }
  return lacks_evidence(results) ? kExitSkipped : kExitOk;
}

int severity(int status) {
  constexpr int kAboveAnySignal = 256;
  return status == kExitFailed ? kAboveAnySignal : status == kExitSkipped ? 1 : status;
}

}  // namespace perfrig::harness
