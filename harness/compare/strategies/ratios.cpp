#include "harness/compare/strategies/ratios.h"

#include "harness/statistics/judge.h"

namespace perfrig::harness {
namespace {

Verdict verdict_on(const TimedPair& pair, double error_rate) {
  const RatioEstimate estimate =
      paired_ratio(pair.subject.samples, pair.against.samples, error_rate);
  return {.key = pair.subject.key,
          .against = pair.against.key.subject,
          .outcome = judge(estimate.interval),
          .ratio = estimate.ratio,
          .interval = estimate.interval,
          .detail = estimate.interval || !estimate.ratio ? "" : "too few pairs for an interval"};
}

}  // namespace

Verdict judge_control(const TimedPair& control, double error_rate) {
  Verdict verdict = verdict_on(control, error_rate);
  if (control_failed(verdict)) {
    verdict.outcome = Outcome::kInconclusive;
    verdict.detail = "A/A control failed: the same strategy differs from itself";
  } else if (verdict.interval) {
    verdict.detail = "A/A control passed: its interval holds 1";
  }
  return verdict;
}

Verdict judge_times(const TimedPair& pair, const Verdict& control, double error_rate) {
  Verdict verdict = verdict_on(pair, error_rate);
  if (control_failed(control)) {
    verdict.outcome = Outcome::kInconclusive;
    verdict.detail = "the A/A control failed";
  }
  return verdict;
}

}  // namespace perfrig::harness
