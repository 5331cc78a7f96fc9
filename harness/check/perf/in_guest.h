// Runs the checks that name a guest, by running `perfrig check` inside it: one boot for each shape.
#pragma once

#include <map>
#include <string_view>
#include <utility>

#include "harness/check/perf/runner.h"

namespace perfrig::harness::conformance {

// By the subject's position and the check's name.
using GuestRows = std::map<std::pair<std::size_t, std::string_view>, Check>;

// A guest that cannot be had gives skips. Adds the guests' kernels to the versions of `run`.
GuestRows check_in_guests(const CheckRequest& request, Run& run);

}  // namespace perfrig::harness::conformance
