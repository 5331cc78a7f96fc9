// The ways in which a check ends. A check returns its Judgement, or ends early by throwing: an
// Unavailable is a skip with its message, and a CheckEnded is the judgement that it holds.
#pragma once

#include <fmt/format.h>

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
  // Of a failure. Without any, its symptom is the stable_words() of its detail.
  std::vector<Symptom> symptoms;
  std::string case_set;
  std::string reproduce;
};

struct CheckEnded : Error {
  CheckEnded(Result result, const std::string& detail, std::optional<Check::Cause> cause = {})
      : Error(detail), judgement(result, detail, cause) {}
  explicit CheckEnded(Judgement ending) : Error(ending.detail), judgement(std::move(ending)) {}
  Judgement judgement;
};

// What is the same from run to run: each number but 0 becomes N, and quoted output is dropped.
std::string stable_words(std::string_view text);

// A stable word for a noisy number that is wrong: "0", "too low", "too high" or "absurd".
std::string how_wrong(double seen, double right);

// The first `most`, and how many more there are: "a, b and 7 more".
std::string first_few(const std::vector<std::string>& names, std::ptrdiff_t most = 12);

// Fails the check unless the subject's answer is `right`. Without a `symptom`, the stable words of
// the other two are one, and two wrong numbers look alike.
void expect(bool right, const std::string& expected, const std::string& seen,
            const std::string& symptom = "");

// Ends the check as broken unless its own precondition or control `held`.
inline void require_control(bool held, const std::string& reason) {
  if (!held) throw CheckEnded(Result::kSkip, reason, Check::Cause::kBroken);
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

// What `body` returns, or how it ends early.
Judgement judgement_of(const std::function<Judgement()>& body);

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
