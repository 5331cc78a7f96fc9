// Holds each later build's counts against the first's, and tells what grows with CPUs and events
// from what is fixed. docs/comparing-perf.md gives the rules.
#pragma once

#include <string>
#include <vector>

#include "harness/results/results.h"
#include "harness/results/scenario.h"
#include "harness/sim/phase_cost.h"

namespace perfrig::harness {

// A build's calls in a scenario.
struct BuildCalls {
  std::string subject;
  std::vector<CostByPhase> runs;
  // Of one run of smallest_like() that scenario.
  CostByPhase smallest;
};

// The rows of a build's runs, with the part of its start-up that grows. Unless it is the `first`,
// also verdicts against that: for the total, and for each phase and single call that changed. None
// is a gate.
Results call_results(const Scenario& scenario, const BuildCalls& build, const BuildCalls& first);

// The same verdicts on the cross-CPU calls in `measured`, or on its IPIs where it has none.
std::vector<Verdict> judge_interrupts(const Scenario& scenario, const Results& measured);

}  // namespace perfrig::harness
