#include "harness/compare/strategies/sweep.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "perfrig/counting/strategy.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

// Near the size of the published comparison.
constexpr int kDefaultEvents = 640;
constexpr int kDefaultGroup = 8;
constexpr int kPublishedCpus = 94;
constexpr int kDefaultBuildEvents = 64;
// Builds stay out of the strategies' larger default scenarios, which would take them minutes.
constexpr long kMostDefaultBuildCounters = 1L << 16;

std::vector<int> given_or(std::vector<int> given, std::vector<int> otherwise) {
  if (given.empty()) given = std::move(otherwise);
  std::sort(given.begin(), given.end());
  given.erase(std::unique(given.begin(), given.end()), given.end());
  return given;
}

std::vector<Side> sides_for(const Sweep& sweep, int events, int group) {
  std::vector<Side> sides;
  if (sweep.only_builds()) return sides;
  for (const std::string& name : strategy_names()) {
    const bool named = std::ranges::any_of(sweep.strategies, [&](const std::string& given) {
      return find_strategy(given).name == name;
    });
    // Without groups, grouped is naive again. With several, selective is nearly affinity.
    const bool repeats = (name == "grouped" && group == 1) ||
                         (name == "selective" && events > group && !sweep.all_strategies);
    if (sweep.strategies.empty() ? repeats : !named) continue;
    const bool merges = find_strategy(name).merges;
    if (!merges || sweep.merge_groups) sides.push_back({name});
    // Only single events are ever merged.
    if (merges && (group == 1 || !sweep.merge_groups)) {
      sides.push_back({.subject = name, .unmerged = true});
    }
  }
  return sides;
}

Scenario make_scenario(const Sweep& sweep, Place on, int cpus, int events, int group, Load load) {
  const long counters = long{cpus} * events;
  const bool with_builds =
      !sweep.builds.empty() && (sweep.only_builds() || !sweep.cpus.empty() || on != Place::kSim ||
                                counters <= kMostDefaultBuildCounters);
  if (const long most = with_builds ? kMostBuildCounters : kMostCounters; counters > most) {
    throw InputError(
        fmt::format("{} CPUs with {} events each are more than the limit of {} counters{}", cpus,
                    events, most, with_builds ? " for --perf" : ""));
  }
  Scenario scenario{on,
                    cpus,
                    events,
                    group,
                    load,
                    {.opened_enabled = sweep.open_enabled},
                    sides_for(sweep, events, group)};
  for (const Subject& build : sweep.builds) {
    if (with_builds) scenario.sides.push_back({build.name});
  }
  return scenario;
}

// `grouped_cpus` is the count at which the default sweep also shows group read.
std::vector<Scenario> cross(const Sweep& sweep, Place on, const std::vector<int>& cpus,
                            int default_events, int grouped_cpus) {
  std::vector<Scenario> scenarios;
  const bool shows_groups =
      sweep.strategies.empty() && sweep.events.empty() && sweep.groups.empty();
  if (sweep.only_builds()) default_events = kDefaultBuildEvents;
  for (const Load load : sweep.loads.empty() ? std::set{Load::kIdle} : sweep.loads) {
    for (const int events : given_or(sweep.events, {default_events})) {
      for (const int count : cpus) {
        std::vector<int> groups = given_or(sweep.groups, {1});
        if (shows_groups && sweep.only_builds()) {
          groups.push_back(events);
        } else if (shows_groups && count == grouped_cpus) {
          groups.push_back(kDefaultGroup);
        }
        for (const int group : groups) {
          scenarios.push_back(make_scenario(sweep, on, count, events, group, load));
        }
      }
    }
  }
  return scenarios;
}

}  // namespace

double estimated_seconds(int cpus, int events) {
  // For each event an IPI in four phases, and an enable that reschedules all those before it.
  return cpus * (55e-6 * events + 0.16e-6 * events * events);
}

std::vector<Scenario> host_scenarios(const Sweep& sweep, int usable, bool with_control) {
  std::vector<int> every{usable};
  for (int count = 1; count < usable && !sweep.only_builds(); count *= 2) {
    every.push_back(count);
  }
  std::vector<int> cpus = given_or(sweep.cpus, every);
  std::erase_if(cpus, [&](int count) { return count > usable; });
  if (cpus.empty()) return {};

  // As many events as keep the whole default run to some twenty seconds.
  constexpr double kSecondsForOneTrialOfEach = 0.31;
  const int all_cpus = std::reduce(cpus.begin(), cpus.end());
  int events = kDefaultEvents;
  while (events > kDefaultGroup &&
         estimated_seconds(all_cpus, events) > kSecondsForOneTrialOfEach) {
    events = events / 2 / kDefaultGroup * kDefaultGroup;
  }
  std::vector<Scenario> scenarios = cross(sweep, Place::kHost, cpus, events, cpus.back());
  for (Scenario& scenario : scenarios) {
    // With one side there is no ratio to vouch for.
    if (!with_control || scenario.sides.size() == 1) continue;
    scenario.sides.push_back({.subject = scenario.sides.front().subject, .control = true});
  }
  return scenarios;
}

std::vector<Scenario> sim_scenarios(const Sweep& sweep, const std::vector<Scenario>& real,
                                    std::optional<int> machine_cpus) {
  const std::vector<int> cpus = given_or(
      sweep.cpus, machine_cpus          ? std::vector{*machine_cpus}
                  : sweep.only_builds() ? std::vector{2, 8, 32, kPublishedCpus, 256}
                                        : std::vector{1, 2, 8, 32, kPublishedCpus, 512, 4096});
  if (machine_cpus && cpus.back() > *machine_cpus) {
    throw InputError(
        fmt::format("--cpus {}: the snapshot has only {} online CPUs", cpus.back(), *machine_cpus));
  }
  const bool has_published = std::ranges::count(cpus, kPublishedCpus) > 0;
  std::vector<Scenario> scenarios =
      cross(sweep, Place::kSim, cpus, kDefaultEvents, has_published ? kPublishedCpus : cpus.back());
  const auto work = [](const Scenario& scenario) {
    return std::tie(scenario.cpus, scenario.events, scenario.group, scenario.load);
  };
  for (const Scenario& twin : real) {
    const auto same = [&](const Scenario& scenario) { return work(scenario) == work(twin); };
    if (twin.cpus > machine_cpus.value_or(twin.cpus) || std::ranges::any_of(scenarios, same))
      continue;
    scenarios.push_back(
        make_scenario(sweep, Place::kSim, twin.cpus, twin.events, twin.group, twin.load));
  }
  return scenarios;
}

}  // namespace perfrig::harness
