// Holds a run's checks against an earlier run's, so that only what got worse decides the status.
#pragma once

#include <string>
#include <vector>

#include "harness/results/results.h"

namespace perfrig::harness::conformance {

struct CheckBaseline {
  std::vector<Check> checks;
  // The user asked for only some checks.
  bool partial = false;
};

// Throws InputError if the file is no run file, or has no checks.
std::vector<Check> load_check_baseline(const std::string& path);

// A symptom becomes known if `old` has it in all of its cases; a failure of `old` without symptoms
// stands for any. A pass that the build has lost the feature for becomes a failure.
Check held_against(Check check, const Check& old);

// The baseline's rows for `subjects[index]`: those of its name; failing that, of the subject in its
// position if both runs have equally many; failing that, of the last.
std::vector<Check> counterpart(const CheckBaseline& baseline,
                               const std::vector<std::string>& subjects, std::size_t index);

// Adds a failure for each of the baseline's checks that is gone, and notes on what could not be
// compared: checks that the run left out or did not get to, and symptoms that the baseline lacks.
Results with_baseline_gaps(Results results, const std::vector<std::string>& subjects,
                           const CheckBaseline& baseline);

}  // namespace perfrig::harness::conformance
