// The program's exit statuses, and the one that results have earned. docs/formats.md states the
// rules.
#pragma once

#include "harness/results/results.h"

namespace perfrig::harness {

inline constexpr int kExitOk = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitBroken = 3;
inline constexpr int kExitSkipped = 77;

int exit_status(const Results& results);
int exit_status(const Unfinished& part);

// Of several statuses, the one with the greatest severity stands for all.
int severity(int status);

}  // namespace perfrig::harness
