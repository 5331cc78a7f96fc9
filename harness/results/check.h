// The result of one named check of a machine, a perf binary or a baseline.
#pragma once

#include <optional>
#include <string>

#include "harness/results/key.h"

namespace perfrig::harness {

enum class Result { kPass, kFail, kWarn, kSkip };

struct Check {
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
  // Its result in the baseline, if there is one that has it. A skip of a check that passed there
  // makes the gate inconclusive.
  std::optional<Result> baseline;
};

}  // namespace perfrig::harness
