#include "harness/check/framework/judgement.h"

#include <algorithm>

#include "harness/system/interrupt.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {

Judgement with_effect(Result result, const std::string& fault, std::string_view effect) {
  return {result, fault + ".\nEffect: " + std::string(effect) + "."};
}

Judgement worst_of(const std::vector<Judgement>& parts) {
  std::vector<std::string> details(parts.size());
  std::ranges::transform(parts, details.begin(), &Judgement::detail);
  for (const Result result : {Result::kFail, Result::kWarn, Result::kSkip, Result::kPass}) {
    const auto worst = std::ranges::find(parts, result, &Judgement::result);
    if (worst != parts.end()) return {result, join(details, "; "), worst->cause};
  }
  return {Result::kSkip};
}

Judgement with_retries(const std::function<Judgement(int)>& attempt, const RetryLimits& limits) {
  const auto judge = [&](int stretch) {
    throw_if_interrupted();
    try {
      return attempt(stretch);
    } catch (const CheckEnded& ended) {
      if (ended.judgement.cause) throw;
      return ended.judgement;
    }
  };
  Judgement kept = judge(1);
  for (int tried = 1, stretch = 3; tried < limits.attempts; ++tried, stretch *= 3) {
    const bool all_failed = kept.result == Result::kFail;
    const bool too_late = std::chrono::steady_clock::now() > limits.deadline;
    if (kept.result == Result::kPass || (too_late && (!all_failed || tried > 1))) break;
    Judgement next = judge(stretch);
    if (all_failed || next.result != Result::kFail) kept = std::move(next);
  }
  return kept;
}

}  // namespace perfrig::harness
