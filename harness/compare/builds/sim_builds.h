// Real perfs on the simulated kernel: exact calls, predicted IPIs and moves, never a time.
#pragma once

#include <span>

#include "harness/compare/builds/subject.h"
#include "harness/results/results.h"
#include "harness/results/scenario.h"
#include "perfrig/kernel/sysfs.h"

namespace perfrig::harness {

// Rows and verdicts for those of `builds` that are sides of the scenario. They count on the lowest
// CPUs of `machine`, or on a plain machine of the scenario's size if that is null.
Results builds_on_sim(const Scenario& scenario, std::span<const Subject> builds,
                      const Sysfs* machine);

}  // namespace perfrig::harness
