// The run files that `perfrig report` is given: those of `machine verify` as one run of a fleet,
// and the others as they are.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/run.h"

namespace perfrig::harness {

// The command of a run that was joined from others.
inline constexpr const char* kJoiningCommand = "report";

// A file that cannot be read is a run that has no date and did not finish.
Run load_run_or_why_not(const std::string& file);
bool is_unread(const Run& run);

// Calls `other` with each file that is no part of the fleet. There is a fleet if a file is of
// `machine verify`, or an `expected` machine has none that can be read. Files that cannot be read
// are then part of it.
std::optional<Run> join_machine_runs(
    const std::vector<std::string>& files, const std::vector<std::string>& expected,
    const std::function<void(const std::string& file, Run run)>& other);

}  // namespace perfrig::harness
