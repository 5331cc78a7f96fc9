#include "harness/compare/strategies/on_host.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <thread>

#include "harness/compare/builds/host_build.h"
#include "harness/compare/probes/cross_call_probe.h"
#include "harness/compare/probes/ipi_probe.h"
#include "harness/compare/probes/spinner.h"
#include "harness/compare/probes/strace.h"
#include "harness/compare/strategies/ratios.h"
#include "harness/compare/strategies/sweep.h"
#include "harness/compare/strategies/trial.h"
#include "harness/report/text_format.h"
#include "harness/results/row_index.h"
#include "harness/results/steps.h"
#include "harness/statistics/interval.h"
#include "harness/system/progress.h"
#include "perfrig/kernel/thread_executor.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

// Positions among a scenario's sides: each against the first, the later ones against affinity,
// which is what perf does today, and each later build against the first build.
std::vector<std::pair<std::size_t, std::size_t>> pairings_of(const Scenario& scenario) {
  std::vector<std::pair<std::size_t, std::size_t>> pairings;
  std::size_t affinity = 0;
  std::optional<std::size_t> first_build;
  for (std::size_t side = 0; side < scenario.sides.size(); ++side) {
    const std::string& subject = scenario.sides[side].subject;
    if (scenario.sides[side].control) continue;
    if (side != 0) pairings.emplace_back(side, 0);
    if (affinity != 0) pairings.emplace_back(side, affinity);
    if (first_build > 0) pairings.emplace_back(side, *first_build);
    if (subject == "affinity") affinity = side;
    if (is_build(subject) && !first_build) first_build = side;
  }
  return pairings;
}

std::size_t comparisons_in(const std::vector<Scenario>& scenarios) {
  std::size_t comparisons = 0;
  // The time of each phase, and the skew; for the control too.
  for (const Scenario& scenario : scenarios) {
    comparisons += (pairings_of(scenario).size() + 1) * (kPhases.size() + 1);
  }
  return comparisons;
}

std::size_t default_rounds(const Scenario& scenario, double error_rate) {
  constexpr double kSecondsForAScenario = 3;
  constexpr std::size_t kMostOutliers = 20;
  constexpr double kSecondsToStartABuild = 0.01;
  double round = 0;
  for (const Side& side : scenario.sides) {
    round += estimated_seconds(scenario.cpus, scenario.events) +
             (is_build(side.subject) ? kSecondsToStartABuild : 0);
  }
  std::size_t outliers = 0;
  while (outliers < kMostOutliers &&
         round * static_cast<double>(least_pairs(error_rate, outliers + 1)) <
             kSecondsForAScenario) {
    ++outliers;
  }
  return least_pairs(error_rate, outliers);
}

// The IPIs that the machine sends while we do nothing.
struct IdleWindows {
  void add(IpiProbe& probe, double nanoseconds) {
    constexpr double kLongest = 10e6;
    const std::optional<std::uint64_t> before = probe.count();
    const std::chrono::nanoseconds start = linux_kernel().now();
    std::this_thread::sleep_for(
        std::chrono::duration<double, std::nano>(std::min(nanoseconds, kLongest)));
    const std::chrono::nanoseconds length = linux_kernel().now() - start;
    const std::optional<std::uint64_t> after = probe.count();
    if (!before || !after) return;
    ipis.push_back(static_cast<double>(*after - *before));
    times.push_back(static_cast<double>(length.count()));
  }
  std::vector<double> ipis;
  std::vector<double> times;
};

CpuMap cpus_of(const Scenario& scenario, const PreparedHost& host) {
  return host.usable().lowest(static_cast<std::size_t>(scenario.cpus));
}

double time_of_phases(const CostByPhase& costs) {
  double sum = 0;
  for (const auto& [phase, cost] : costs) {
    if (phase != Phase::kStartUp) sum += cost.figures.at(Quantity::kTime);
  }
  return sum;
}

// One scenario's sides, ready to run.
class HostSides {
 public:
  HostSides(const Scenario& scenario, const CrossCallProbe& own_calls)
      : scenario_(scenario), rig_{linux_kernel(), executor_,
                                  tally_,         [this] { return ipis_.count(); },
                                  true,           [&] { return own_calls.count(); }} {
    executor_.reserve_descriptors(static_cast<std::size_t>(long{scenario.cpus} * scenario.events));
  }

  void add_builds(std::span<const Subject> builds, const PreparedHost& host, std::size_t rounds) {
    // Enough to tell whether a count of calls varies.
    constexpr std::size_t kTracedRuns = 3;
    for (const Subject& build : builds) {
      show_progress(fmt::format("{}: tracing {}", label(scenario_), build.name));
      builds_.try_emplace(build.name, build, scenario_, host.usable(),
                          std::min(rounds, kTracedRuns));
    }
  }

  Results run_rounds(const CpuMap& cpus, std::size_t rounds, bool warm_up,
                     std::mt19937_64& random) {
    const HostLoad load(scenario_.load, cpus);
    std::vector<std::vector<CostByPhase>> trials(scenario_.sides.size());
    std::vector<std::size_t> order(trials.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    IdleWindows idle;
    for (std::size_t round = warm_up ? 0 : 1; round <= rounds; ++round) {
      show_progress(fmt::format("{}: round {} of {}", label(scenario_), round, rounds));
      std::shuffle(order.begin(), order.end(), random);
      for (const std::size_t side : order) {
        PreparedHost::start_on(cpus);
        CostByPhase trial = run_once(scenario_.sides[side], cpus);
        if (round > 0) trials[side].push_back(std::move(trial));
      }
      if (round > 0) idle.add(ipis_, time_of_phases(trials.front().back()));
    }
    load.require_unbroken();

    Results results;
    for (std::size_t side = 0; side < trials.size(); ++side) {
      results += calls_of(scenario_.sides[side]);
      results += {.measurements = cost_rows(trials[side], scenario_.key(scenario_.sides[side]))};
    }
    if (idle.ipis.empty()) return results;
    const Side nobody{.subject = kIdleWindow, .control = true};
    return results +=
           {.measurements = {
                row_of_samples(scenario_.key(nobody, Phase::kTotal, Quantity::kIpis), idle.ipis),
                row_of_samples(scenario_.key(nobody, Phase::kTotal, Quantity::kTime), idle.times)}};
  }

 private:
  CostByPhase run_once(const Side& side, const CpuMap& cpus) {
    const auto build = builds_.find(side.subject);
    return build == builds_.end() ? run_trial(rig_, scenario_, side, cpus)
                                  : build->second.time_once();
  }

  // A strategy's are in its trials.
  Results calls_of(const Side& side) const {
    if (side.control || !builds_.contains(side.subject)) return {};
    const HostBuild& build = builds_.at(side.subject);
    Results results{.notes = build.notes()};
    return results += call_results(scenario_, build.calls(),
                                   builds_.at(builds_in(scenario_).front().subject).calls());
  }

  const Scenario& scenario_;
  SyscallTally tally_;
  ThreadExecutor executor_{tally_};
  IpiProbe ipis_;
  TrialRig rig_;
  std::map<std::string, HostBuild> builds_;
};

std::vector<Verdict> judge_scenario(const Scenario& scenario, const Results& measured,
                                    double error_rate) {
  std::vector<Verdict> verdicts = judge_interrupts(scenario, measured);
  if (!scenario.sides.back().control) return verdicts;
  const RowIndex rows(measured);
  const auto judge_figure = [&](Phase phase, const Quantity& metric) {
    // A build has no skew, and perhaps no times.
    const auto row = [&](std::size_t side) {
      return rows.find(scenario.key(scenario.sides[side], phase, metric));
    };
    const Measurement* twin = row(scenario.sides.size() - 1);
    if (twin == nullptr || row(0) == nullptr) return;
    const Verdict control = judge_control({*twin, *row(0)}, error_rate);
    for (const auto& [subject, against] : pairings_of(scenario)) {
      if (row(subject) == nullptr || row(against) == nullptr) continue;
      verdicts.push_back(judge_times({*row(subject), *row(against)}, control, error_rate));
    }
    verdicts.push_back(control);
  };
  for (const Phase phase : kPhases) judge_figure(phase, Quantity::kTime);
  judge_figure(Phase::kRead, Quantity::kSkew);
  return verdicts;
}

Command untimed_command(const Scenario& scenario, const Side& side) {
  Command command{
      .arguments = {own_program(), "compare", "--untimed=1", "--on=host",
                    "--strategies=" + side.subject, fmt::format("--cpus={}", scenario.cpus),
                    fmt::format("--events={}", scenario.events),
                    fmt::format("--group={}", scenario.group)},
      .limit = std::chrono::minutes(30)};
  if (scenario.variant.opened_enabled) command.arguments.emplace_back("--open-enabled");
  if (side.unmerged) command.arguments.emplace_back("--no-merge-groups");
  return command;
}

}  // namespace

Results measure_on_host(const std::vector<Scenario>& scenarios, std::span<const Subject> builds,
                        const PreparedHost& host, const HostRounds& rounds) {
  std::mt19937_64 random(rounds.seed);
  const double error_rate = rounds.error_rate / static_cast<double>(comparisons_in(scenarios));
  const CrossCallProbe own_calls(CrossCallProbe::Of::kThisThread);
  Results results = run_in_turn(scenarios, [&](const Scenario& scenario) {
    const std::size_t count = rounds.pairs ? static_cast<std::size_t>(*rounds.pairs)
                                           : default_rounds(scenario, error_rate);
    HostSides sides(scenario, own_calls);
    sides.add_builds(builds, host, count);
    Results found = sides.run_rounds(cpus_of(scenario, host), count, rounds.warm_up, random);
    found += {.verdicts = judge_scenario(scenario, found, error_rate)};
    return found;
  });
  if (!own_calls.count()) results.notes.push_back(own_calls.why_not());
  if (!IpiProbe().count()) {
    results.notes.emplace_back(
        "This machine's /proc/interrupts shows no function call interrupts, so "
        "the host's IPIs were not measured.");
  }
  const std::size_t needed = least_pairs(error_rate);
  if (rounds.pairs && std::cmp_less(*rounds.pairs, needed) &&
      std::ranges::any_of(results.verdicts,
                          [](const Verdict& it) { return it.key.metric.is_time(); })) {
    results.notes.push_back(
        fmt::format("Times have no intervals: this many comparisons need --pairs {}.", needed));
  }
  return results;
}

void run_untimed(const Scenario& scenario, const PreparedHost& host, int count) {
  SyscallTally tally;
  const TrialRig rig{linux_kernel(), thread_executor(), tally, [] { return std::nullopt; }};
  const CpuMap cpus = cpus_of(scenario, host);
  PreparedHost::start_on(cpus);
  for (int trial = 0; trial < count; ++trial)
    run_trial(rig, scenario, scenario.sides.front(), cpus);
}

Results strace_tables(const Scenario& scenario, std::span<const Subject> builds,
                      const PreparedHost& host) {
  Results results{.notes = {"Each strace table is of a separate process, its start-up included, on "
                            "an idle machine. Its "
                            "times are those of a traced program, and are used nowhere."}};
  for (const Side& side : scenario.sides) {
    if (side.control) continue;
    const std::string title = fmt::format("strace -c of {} ({})", side.label(), label(scenario));
    show_progress(title);
    const auto build = std::ranges::find(builds, side.subject, &Subject::name);
    const Command command = build == builds.end()
                                ? untimed_command(scenario, side)
                                : host_stat_command(*build, scenario, host.usable());
    const Straced traced = run_straced(command, StraceMode::kTable);
    if (!traced.finished.ok()) throw Error(title + " failed: " + traced.finished.err);
    results.attachments.push_back({.title = title, .text = traced.text, .on = Place::kHost});
  }
  return results;
}

}  // namespace perfrig::harness
