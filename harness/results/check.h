// The result of one named check of a machine, a perf binary or a baseline.
#pragma once

#include <optional>
#include <string>

#include "harness/results/key.h"

namespace perfrig::harness {

enum class Result { kPass, kFail, kWarn, kSkip };

struct Check {
  // Why it failed or was skipped, where that is not a wrong answer or something the machine lacks.
  enum class Cause {
    // A failure: the subject hung, crashed or refused to run.
    kNoAnswer,
    // A failure: the baseline has the check, and perfrig no longer does.
    kRemoved,
    // The subject says that it was built without what the check needs.
    kMissingFeature,
    // A skip: perfrig's own workload or control did not work.
    kBroken,
  };

  std::string name;
  std::string subject;
  Result result = Result::kSkip;
  // For a failure, what was expected and what was seen; for a skip, the reason.
  std::string detail;
  Place on = Place::kHost;
  // A shell command that shows the failure again.
  std::string reproduce;
  // The baseline has the same failure, so it does not decide the exit status.
  bool known = false;
  // Its result in the baseline, if there is one that has it.
  std::optional<Result> baseline;
  std::optional<Cause> cause;
};

// A skip that leaves the run inconclusive: the check passed in the baseline, or is newly broken.
inline bool is_inconclusive(const Check& check) {
  const bool newly_broken = check.cause == Check::Cause::kBroken && check.baseline != Result::kSkip;
  return check.result == Result::kSkip && (check.baseline == Result::kPass || newly_broken);
}

}  // namespace perfrig::harness
