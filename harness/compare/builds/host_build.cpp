#include "harness/compare/builds/host_build.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/compare/probes/pinning.h"
#include "harness/compare/probes/strace.h"
#include "harness/compare/probes/strace_events.h"
#include "harness/compare/strategies/prepared_host.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/support/error.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness {

TracedStat trace_phases(const Command& command) {
  // strace sets the variables, so that one such as LD_PRELOAD does not act on strace itself.
  Command plain = command;
  std::vector<std::string> options;
  for (const auto& [name, value] : std::exchange(plain.environment, {})) {
    options.insert(options.end(), {"-E", value ? name + "=" + *value : name});
  }
  const Straced run = run_straced(plain, StraceMode::kLog, options);
  const StraceLog log = parse_strace_log(run.text);
  const std::vector<CallRole> roles = follow_events(log, allowed_cpus()).roles;

  TracedStat traced{run.finished};
  PhaseRule<const TracedCall*> rule(
      [&](const TracedCall* call, Phase phase) { ++traced.costs[phase].calls[call->name]; });
  for (std::size_t call = 0; call < roles.size(); ++call) {
    if (!log.calls[call].returned()) continue;
    rule.add(log.calls[call].pid, roles[call], &log.calls[call]);
    if (roles[call] <= CallRole::kSetUp) ++traced.calls_on_events;
  }
  rule.finish();
  return traced;
}

Command host_stat_command(const Subject& build, const Scenario& scenario, const CpuMap& usable) {
  const CpuMap cpus = usable.lowest(static_cast<std::size_t>(scenario.cpus));
  return stat_command(build, scenario, cpus == online_cpus(FolderSysfs("/sys")) ? CpuMap() : cpus);
}

HostBuild::HostBuild(const Subject& build, const Scenario& scenario, const CpuMap& usable,
                     std::size_t traced_runs)
    : build_(build), scenario_(scenario), calls_{.subject = build.name} {
  PreparedHost::start_on(usable.lowest(static_cast<std::size_t>(scenario.cpus)));
  const std::optional<std::size_t> traced = count_calls(usable, traced_runs);
  // Room for a move at each call on an event.
  const auto counters = static_cast<std::size_t>(long{scenario.cpus} * scenario.events);
  const std::size_t most_calls = 2 * traced.value_or(8 * counters) + 32 * usable.size() + 256;
  probe_.emplace(host_stat_command(build, scenario, usable), most_calls);
  const MarkedRun first = run_marked();
  const std::size_t seen = first.calls_on_events;
  if (first.refused_marker) {
    give_up_timing(
        "it cannot load perfrig's preloaded library, which was built for another C library; build "
        "perfrig on this distribution");
  } else if (seen < counters || seen != traced.value_or(seen)) {
    give_up_timing(
        "a preloaded library does not see all its calls, as with a static build or one that has "
        "file capabilities");
  }
}

// Gives the calls on events of one run.
std::optional<std::size_t> HostBuild::count_calls(const CpuMap& usable, std::size_t runs) {
  const auto trace = [&](const Scenario& scenario) {
    TracedStat traced = trace_phases(host_stat_command(build_, scenario, usable));
    require_counted(build_, scenario, traced.finished);
    require_opened(build_, scenario, traced.costs);
    return traced;
  };
  try {
    std::size_t calls_on_events = 0;
    while (calls_.runs.size() < runs) {
      TracedStat traced = trace(scenario_);
      calls_on_events = traced.calls_on_events;
      calls_.runs.push_back(std::move(traced.costs));
    }
    calls_.smallest = trace(smallest_like(scenario_)).costs;
    return calls_on_events;
  } catch (const Unavailable& error) {
    calls_.runs.clear();
    notes_.push_back(fmt::format("A build's system calls were not counted: {}.", error.what()));
    return std::nullopt;
  }
}

MarkedRun HostBuild::run_marked() {
  MarkedRun run = probe_->run();
  if (!run.refused_marker) require_counted(build_, scenario_, run.finished);
  return run;
}

void HostBuild::give_up_timing(const std::string& why) {
  probe_.reset();
  notes_.push_back(fmt::format("The time and IPIs of {} were not measured: {}.", build_.name, why));
}

CostByPhase HostBuild::time_once() {
  // A run that differs from the one before it shows where the next one's passes are.
  constexpr int kMostTries = 3;
  for (int tries = 0; probe_ && tries < kMostTries; ++tries) {
    if (MarkedRun run = run_marked(); !run.costs.empty()) return std::move(run.costs);
  }
  if (probe_) give_up_timing("its phases do not follow one another in the same way in each run");
  return {};
}

}  // namespace perfrig::harness
