#include "harness/measure/strategies/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "harness/results/variant.h"
#include "perfrig/counting/strategy.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

// Near the size of the published comparison.
constexpr int kDefaultEvents = 640;
constexpr int kDefaultGroup = 8;
constexpr int kPublishedCpus = 94;

template <typename Value>
std::vector<Value> given_or(std::vector<Value> given, std::vector<Value> otherwise) {
  if (given.empty()) given = std::move(otherwise);
  std::sort(given.begin(), given.end());
  given.erase(std::unique(given.begin(), given.end()), given.end());
  return given;
}

std::vector<Contender> contenders_for(const Sweep& sweep, int group) {
  std::vector<Contender> contenders;
  for (const std::string& name : strategy_names()) {
    const bool named = std::ranges::any_of(sweep.strategies, [&](const std::string& given) {
      return find_strategy(given).name == name;
    });
    // Without groups, grouped is naive again.
    if (sweep.strategies.empty() ? name == "grouped" && group == 1 : !named) continue;
    const bool merges = find_strategy(name).merges;
    if (!merges || sweep.merge_groups) contenders.push_back({name});
    // Only single events are ever merged.
    if (merges && (group == 1 || !sweep.merge_groups)) {
      contenders.push_back({name, std::string(kUnmergedTag)});
    }
  }
  return contenders;
}

SweepCell make_cell(const Sweep& sweep, Source on, int cpus, int events, int group,
                    const std::string& load) {
  if (long{cpus} * events > kMostCounters) {
    throw InputError(
        fmt::format("{} CPUs with {} events each are more than the limit of {} counters", cpus,
                    events, kMostCounters));
  }
  return {on, cpus, events, group, load, sweep.open_enabled, contenders_for(sweep, group)};
}

// `grouped_cpus` is the count at which the default sweep also shows group read.
std::vector<SweepCell> cross(const Sweep& sweep, Source on, const std::vector<int>& cpus,
                             int default_events, int grouped_cpus) {
  std::vector<SweepCell> cells;
  // "busy" sorts first, and idle is the plain case.
  std::vector<std::string> loads = given_or(sweep.loads, {"idle"});
  std::ranges::reverse(loads);
  const bool shows_groups =
      sweep.strategies.empty() && sweep.events.empty() && sweep.groups.empty();
  for (const std::string& load : loads) {
    for (const int events : given_or(sweep.events, {default_events})) {
      for (const int count : cpus) {
        std::vector<int> groups = given_or(sweep.groups, {1});
        if (shows_groups && count == grouped_cpus) groups.push_back(kDefaultGroup);
        for (const int group : groups) {
          cells.push_back(make_cell(sweep, on, count, events, group, load));
        }
      }
    }
  }
  return cells;
}

}  // namespace

double estimated_seconds(int cpus, int events) {
  // For each event an IPI in four phases, and an enable that reschedules all those before it.
  return cpus * (55e-6 * events + 0.16e-6 * events * events);
}

std::vector<SweepCell> host_cells(const Sweep& sweep, int usable, bool with_control) {
  std::vector<int> every{usable};
  for (int count = 1; count < usable; count *= 2) every.push_back(count);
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
  std::vector<SweepCell> cells = cross(sweep, Source::kHost, cpus, events, cpus.back());
  for (SweepCell& cell : cells) {
    // With one contender there is no ratio to vouch for.
    if (!with_control || cell.contenders.size() == 1) continue;
    cell.contenders.push_back({cell.contenders.front().strategy, std::string(kControlTag)});
  }
  return cells;
}

std::vector<SweepCell> sim_cells(const Sweep& sweep, const std::vector<SweepCell>& real,
                                 std::optional<int> machine_cpus) {
  const std::vector<int> cpus =
      given_or(sweep.cpus, machine_cpus ? std::vector{*machine_cpus}
                                        : std::vector{1, 2, 8, 32, kPublishedCpus, 512, 4096});
  if (machine_cpus && cpus.back() > *machine_cpus) {
    throw InputError(
        fmt::format("--cpus {}: the snapshot has only {} online CPUs", cpus.back(), *machine_cpus));
  }
  const bool has_published = std::ranges::count(cpus, kPublishedCpus) > 0;
  std::vector<SweepCell> cells = cross(sweep, Source::kSim, cpus, kDefaultEvents,
                                       has_published ? kPublishedCpus : cpus.back());
  const auto place = [](const SweepCell& cell) {
    return std::tie(cell.cpus, cell.events, cell.group, cell.load);
  };
  for (const SweepCell& twin : real) {
    const auto same = [&](const SweepCell& cell) { return place(cell) == place(twin); };
    if (twin.cpus > machine_cpus.value_or(twin.cpus) || std::ranges::any_of(cells, same)) continue;
    cells.push_back(make_cell(sweep, Source::kSim, twin.cpus, twin.events, twin.group, twin.load));
  }
  return cells;
}

}  // namespace perfrig::harness
