// What the checks of aggregation share with those on a guest's real topology. Both count the
// events of MadeUpSysfs::add_clock_pmu(), and throw Mismatch for a wrong sum.
#pragma once

#include <string>
#include <vector>

#include "harness/check/perf/lab.h"

namespace perfrig::harness::conformance {

// With `options`, the per-package event has one row, of a clock for each of `dies`.
Evidence expect_per_package(Lab& lab, const Words& options, std::size_t dies);

// `option`, such as --per-die, gives rows of `sizes` CPUs.
std::string expect_aggregates(Lab& lab, const std::string& option,
                              const std::vector<std::size_t>& sizes);

}  // namespace perfrig::harness::conformance
