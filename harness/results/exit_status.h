// The program's exit statuses, and the one that a run has earned.
#pragma once

#include "harness/results/run.h"

namespace perfrig::harness {

inline constexpr int kExitOk = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitBroken = 3;
inline constexpr int kExitSkipped = 77;

// Failed for a regressed gate, a failed check that is not known, or an open regression. Otherwise
// skipped if a gate is inconclusive, if a check that passes in the baseline was skipped, or if the
// run has checks, all skipped, and nothing measured, or series of which none could be judged.
int exit_status(const Run& run);

}  // namespace perfrig::harness
