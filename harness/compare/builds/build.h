// A real perf as the subject of a comparison, and the `stat` command that it is given.
#pragma once

#include <string>
#include <vector>

#include "harness/compare/builds/subject.h"
#include "harness/results/scenario.h"
#include "harness/sim/phase_cost.h"
#include "harness/system/process.h"
#include "perfrig/cpumap/cpu_map.h"

namespace perfrig::harness {

// Each text is a program, perhaps with variables before it and options for `stat` after it. Asks
// each for its version, and names them apart. Throws InputError.
std::vector<Subject> identify_builds(const std::vector<std::string>& texts);

// The text that gives the same build from any folder.
std::string text_of(const Subject& build);

// `stat -a` on the scenario's events. It counts on `cpus` alone, unless that is empty.
Command stat_command(const Subject& build, const Scenario& scenario, const CpuMap& cpus);

// Each throws unless the build did all that it was asked, since its cost would then be too low.
void require_counted(const Subject& build, const Scenario& scenario, const Finished& finished);
void require_opened(const Subject& build, const Scenario& scenario, const CostByPhase& costs);

// The same on one CPU, with one event of each kind at most. What it costs is taken as fixed.
Scenario smallest_like(Scenario scenario);

}  // namespace perfrig::harness
