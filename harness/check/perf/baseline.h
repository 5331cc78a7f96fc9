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

// Each of `subjects` is held against the baseline's subject of its name; failing that, the one in
// its position if both runs have equally many; failing that, the last.
//
// A failure that the baseline has becomes known. A pass that the build has lost the feature for
// becomes a failure, and so does a check that is gone. One that the run left out on purpose, or
// did not get to, is named in a note.
Results held_against(Results results, const std::vector<std::string>& subjects,
                     const CheckBaseline& baseline);

}  // namespace perfrig::harness::conformance
