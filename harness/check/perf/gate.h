// Decides which of a run's failures are new: against the build before, a baseline, or a list.
#pragma once

#include <functional>

#include "harness/check/perf/runner.h"

namespace perfrig::harness::conformance {

// Runs a check of a subject once more, with nothing beside it.
using Rerun = std::function<Check(const Subject&, const PerfCheck&)>;

// `results` have the rows of the request's subjects and checks. In a gate, a row that looks worse
// must do so again to count, since load or a race may have been the cause.
Results gated(Results results, const CheckRequest& request, const Rerun& rerun);

}  // namespace perfrig::harness::conformance
