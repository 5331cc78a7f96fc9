// Turns what the user asked for into scenarios. The defaults depend on the machine's CPU count and
// on nothing measured, so that two runs on one machine have the same rows.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/compare/builds/subject.h"
#include "harness/results/scenario.h"

namespace perfrig::harness {

inline constexpr const char* kAllStrategies = "all";

// An empty list asks for the default.
struct Sweep {
  std::vector<std::string> strategies;
  std::vector<int> cpus;
  std::vector<int> events;
  std::vector<int> groups;
  std::set<Load> loads;
  bool open_enabled = false;
  bool merge_groups = true;
  // With builds, strategies run only if they are named, or all are asked for.
  std::vector<Subject> builds;
  bool all_strategies = false;

  bool only_builds() const { return !builds.empty() && strategies.empty() && !all_strategies; }
};

// The most counters in one scenario: 8,192 CPUs with 1,024 events each.
inline constexpr long kMostCounters = 1L << 23;
// The same for a build, each of whose calls takes the simulator some microseconds.
inline constexpr long kMostBuildCounters = 1L << 20;

// Each throws InputError for an unknown strategy, or a scenario past the limits.

// Leaves out the CPU counts that a machine of `usable` CPUs lacks. `with_control` adds an A/A side.
std::vector<Scenario> host_scenarios(const Sweep& sweep, int usable, bool with_control);

// By default there is also a twin of each of the `real` scenarios, to hold the model against. If
// the machine is given, it has `machine_cpus`, and that is the default count.
std::vector<Scenario> sim_scenarios(const Sweep& sweep, const std::vector<Scenario>& real,
                                    std::optional<int> machine_cpus = {});

// Roughly how long one trial of naive takes on a real kernel.
double estimated_seconds(int cpus, int events);

}  // namespace perfrig::harness
