// The ways in which a check ends. A check returns its Judgement, or ends early by throwing: an
// Unavailable is a skip with its message, and a CheckEnded is the judgement that it holds.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/check.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {

struct Judgement {
  Judgement(Result ending, std::string text = "", std::optional<Check::Cause> why = {})
      : result(ending), detail(std::move(text)), cause(why) {}
  // A pass: the right answer as it was seen, and what the control gave instead.
  Judgement(const std::string& seen, const std::string& control)
      : Judgement(Result::kPass, seen + "; control: " + control) {}

  Result result;
  std::string detail;
  std::optional<Check::Cause> cause;
  // The whole of a list that `detail` only begins.
  std::string attachment;
};

struct CheckEnded : Error {
  CheckEnded(Result result, const std::string& detail, std::optional<Check::Cause> cause = {})
      : Error(detail), judgement(result, detail, cause) {}
  Judgement judgement;
};

// Fails the check unless the subject's answer is `right`.
inline void expect(bool right, const std::string& expected, const std::string& seen) {
  if (!right) throw CheckEnded(Result::kFail, "expected " + expected + ", got " + seen);
}

// For what the machine lacks, which includes the user's rights and the programs installed.
inline void skip_unless(bool met, const std::string& reason) {
  if (!met) throw Unavailable(reason);
}

// Skips the check unless the subject was built with `feature`.
inline void require_feature(bool met, const std::string& feature) {
  if (met) return;
  throw CheckEnded(Result::kSkip, "this build has no " + feature, Check::Cause::kMissingFeature);
}

// A check whose own precondition or control does not hold has not shown the subject wrong.
inline void require_control(bool held, const std::string& reason) {
  if (!held) throw CheckEnded(Result::kSkip, reason, Check::Cause::kBroken);
}

// A failure or a warning, with what it does to perf's numbers.
Judgement with_effect(Result result, const std::string& fault, std::string_view effect);

// The worst of several parts' results, with every detail. A skip outweighs a pass.
Judgement worst_of(const std::vector<Judgement>& parts);

struct RetryLimits {
  int attempts = 3;
  // After this, only a first failure is tried again.
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
};

// For a check that a stall of the machine could mislead. Gives the first pass, and a failure only
// if every attempt gave a wrong answer. `stretch` is 1, 3, 9 and so on: an attempt may lengthen its
// durations by it, to outlast a longer stall. What else an attempt throws is final.
Judgement with_retries(const std::function<Judgement(int stretch)>& attempt,
                       const RetryLimits& limits = {});

}  // namespace perfrig::harness
