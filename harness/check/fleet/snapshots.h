// `machine verify` and `machine diff` on many snapshots. One that cannot be read hides no other.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/results/results.h"
#include "harness/snapshots/machine.h"

namespace perfrig::harness {

// The check that `machine diff` gives each snapshot.
inline constexpr const char* kSameMachineCheck = "same-as-reference";

// `verify` is called from several threads at once.
Results verify_snapshots(const std::vector<std::string>& paths,
                         const std::function<Results(const Machine&)>& verify);

// Throws InputError if the reference cannot be read.
Results diff_snapshots(const std::string& reference, const std::vector<std::string>& paths);

}  // namespace perfrig::harness
