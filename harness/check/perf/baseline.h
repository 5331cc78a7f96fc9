// Holds a run's checks against an earlier run's, so that only what got worse decides the status.
#pragma once

#include <string>

#include "harness/results/run.h"

namespace perfrig::harness::conformance {

// Throws InputError if the file is no run file, or has no checks.
Run load_check_baseline(const std::string& path);

// Each subject is held against the baseline's subject of its name; failing that, the one in its
// position if both runs have equally many; failing that, the last.
//
// A failure that the baseline has becomes known. A pass that the build has lost the feature for
// becomes a failure, and so does a check that is gone. One that the run left out on purpose
// (`partial`, or a guest's) is named in a note.
void apply_check_baseline(Run& run, const Run& baseline, bool partial);

}  // namespace perfrig::harness::conformance
