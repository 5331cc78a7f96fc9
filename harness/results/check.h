// The result of one named check of a machine, a perf binary or a baseline.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/results/key.h"

namespace perfrig::harness {

enum class Result { kPass, kFail, kWarn, kSkip };

// One way in which a check fails.
struct Symptom {
  // Words that are the same in every run: no path, id or noisy number. A check may have several
  // symptoms of one name, in different cases.
  std::string name;
  std::vector<std::string> cases;
  std::string detail;
  std::string reproduce;
  // The baseline, the build before or the user's list has it.
  bool known = false;
  // A list of known failures has it, with this reason and link. It need not be one that gates.
  bool listed = false;
  std::string reason;
  std::string link;
};

// A program that the run put to the test.
struct Binary {
  std::string subject;
  std::string path;
  // In hexadecimal; empty for a script, or a program that was linked without one.
  std::string build_id;
};

// The subject of the checks of the live machine.
inline constexpr const char* kThisMachine = "this machine";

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
    // A failure that may not be new: the build before has no result.
    kUncompared,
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
  std::vector<Symptom> symptoms;
  // Stands for the cases that ran, where they depend on the run or the subject.
  std::string case_set;
  // It is of the build that another is held against, and so decides nothing.
  bool reference = false;
};

inline bool is_new_failure(const Check& check) {
  return check.result == Result::kFail && !check.known;
}

// It leaves the run inconclusive: it passed in the baseline and is skipped, is broken, or
// could not be compared.
inline bool is_inconclusive(const Check& check) {
  const bool lost = check.result == Result::kSkip &&
                    (check.baseline == Result::kPass || check.cause == Check::Cause::kBroken);
  return !check.reference && (lost || check.cause == Check::Cause::kUncompared);
}

}  // namespace perfrig::harness
