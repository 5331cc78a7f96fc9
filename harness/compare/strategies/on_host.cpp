#include "harness/compare/strategies/on_host.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <thread>

#include "harness/compare/probes/ipi_probe.h"
#include "harness/compare/probes/spinner.h"
#include "harness/compare/probes/strace.h"
#include "harness/compare/strategies/ratios.h"
#include "harness/compare/strategies/sweep.h"
#include "harness/compare/strategies/trial.h"
#include "harness/report/text_format.h"
#include "harness/results/steps.h"
#include "harness/statistics/interval.h"
#include "harness/system/progress.h"
#include "perfrig/kernel/thread_executor.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

// Positions among a scenario's sides: each against the first, and the later ones against affinity,
// which is what perf does today.
std::vector<std::pair<std::size_t, std::size_t>> pairings_of(const Scenario& scenario) {
  std::vector<std::pair<std::size_t, std::size_t>> pairings;
  std::size_t affinity = 0;
  for (std::size_t side = 1; side < scenario.sides.size(); ++side) {
    if (scenario.sides[side].control) continue;
    pairings.emplace_back(side, 0);
    if (affinity != 0) pairings.emplace_back(side, affinity);
    if (scenario.sides[side].subject == "affinity") affinity = side;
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
  const double round = estimated_seconds(scenario.cpus, scenario.events) *
                       static_cast<double>(scenario.sides.size());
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

std::vector<Measurement> run_rounds(const Scenario& scenario, const CpuMap& cpus,
                                    std::size_t rounds, bool warm_up, std::mt19937_64& random) {
  SyscallTally tally;
  ThreadExecutor executor(tally);
  IpiProbe probe;
  const TrialRig rig{linux_kernel(), executor, tally, [&] { return probe.count(); }, true};
  executor.reserve_descriptors(cpus.size() * static_cast<std::size_t>(scenario.events));
  const HostLoad load(scenario.load, cpus);

  std::vector<std::vector<Trial>> trials(scenario.sides.size());
  std::vector<std::size_t> order(trials.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  IdleWindows idle;
  for (std::size_t round = warm_up ? 0 : 1; round <= rounds; ++round) {
    show_progress(fmt::format("{}: round {} of {}", label(scenario), round, rounds));
    std::shuffle(order.begin(), order.end(), random);
    for (const std::size_t side : order) {
      HostStage::start_on(cpus);
      const Trial trial = run_trial(rig, scenario, scenario.sides[side], cpus);
      if (round > 0) trials[side].push_back(trial);
    }
    if (round > 0) idle.add(probe, *trials.front().back().back().time_ns);
  }
  load.require_unbroken();

  std::vector<Measurement> rows;
  for (std::size_t side = 0; side < trials.size(); ++side) {
    std::ranges::move(rows_of_trials(scenario, scenario.sides[side], trials[side]),
                      std::back_inserter(rows));
  }
  if (!idle.ipis.empty()) {
    const Side nobody{.subject = kIdleWindow, .control = true};
    rows.push_back(row_of_samples(scenario.key(nobody, Phase::kTotal, Quantity::kIpis), idle.ipis));
    rows.push_back(
        row_of_samples(scenario.key(nobody, Phase::kTotal, Quantity::kTime), idle.times));
  }
  return rows;
}

std::vector<Verdict> judge_scenario(const Scenario& scenario, const std::vector<Measurement>& rows,
                                    double error_rate) {
  if (!scenario.sides.back().control) return {};
  std::vector<Verdict> verdicts;
  const auto judge_figure = [&](Phase phase, const Quantity& metric) {
    const auto row = [&](std::size_t side) -> const Measurement& {
      return *std::ranges::find(rows, scenario.key(scenario.sides[side], phase, metric),
                                &Measurement::key);
    };
    const Verdict control = judge_control({row(scenario.sides.size() - 1), row(0)}, error_rate);
    for (const auto& [subject, against] : pairings_of(scenario)) {
      verdicts.push_back(judge_times({row(subject), row(against)}, control, error_rate));
    }
    verdicts.push_back(control);
  };
  for (const Phase phase : kPhases) judge_figure(phase, Quantity::kTime);
  judge_figure(Phase::kRead, Quantity::kSkew);
  return verdicts;
}

CpuMap cpus_of(const Scenario& scenario, const HostStage& stage) {
  return stage.usable().lowest(static_cast<std::size_t>(scenario.cpus));
}

}  // namespace

Results measure_on_host(const std::vector<Scenario>& scenarios, const HostStage& stage,
                        const HostRounds& rounds) {
  std::mt19937_64 random(rounds.seed);
  const double error_rate = rounds.error_rate / static_cast<double>(comparisons_in(scenarios));
  Results results = run_in_turn(scenarios, [&](const Scenario& scenario) {
    const std::size_t count = rounds.pairs ? static_cast<std::size_t>(*rounds.pairs)
                                           : default_rounds(scenario, error_rate);
    Results found{.measurements = run_rounds(scenario, cpus_of(scenario, stage), count,
                                             rounds.warm_up, random)};
    found.verdicts = judge_scenario(scenario, found.measurements, error_rate);
    return found;
  });
  if (!IpiProbe().count()) {
    results.notes.emplace_back(
        "This machine's /proc/interrupts shows no function call interrupts, so "
        "the host's IPIs were not measured.");
  }
  const std::size_t needed = least_pairs(error_rate);
  if (rounds.pairs && std::cmp_less(*rounds.pairs, needed) && !results.verdicts.empty()) {
    results.notes.push_back(
        fmt::format("Times have no intervals: this many comparisons need --pairs {}.", needed));
  }
  return results;
}

void run_untimed(const Scenario& scenario, const HostStage& stage, int count) {
  SyscallTally tally;
  const TrialRig rig{linux_kernel(), thread_executor(), tally, [] { return std::nullopt; }};
  const CpuMap cpus = cpus_of(scenario, stage);
  HostStage::start_on(cpus);
  for (int trial = 0; trial < count; ++trial)
    run_trial(rig, scenario, scenario.sides.front(), cpus);
}

Results strace_tables(const Scenario& scenario) {
  Results results{.notes = {"Each strace table is of a separate process, its start-up included, on "
                            "an idle machine. Its "
                            "times are those of a traced program, and are used nowhere."}};
  for (const Side& side : scenario.sides) {
    if (side.control) continue;
    const std::string title = fmt::format("strace -c of {} ({})", side.label(), label(scenario));
    show_progress(title);
    Command command{
        .arguments = {own_program(), "compare", "--untimed=1", "--on=host",
                      "--strategies=" + side.subject, fmt::format("--cpus={}", scenario.cpus),
                      fmt::format("--events={}", scenario.events),
                      fmt::format("--group={}", scenario.group)},
        .limit = std::chrono::minutes(30)};
    if (scenario.variant.opened_enabled) command.arguments.emplace_back("--open-enabled");
    if (side.unmerged) command.arguments.emplace_back("--no-merge-groups");
    const Straced traced = run_straced(command, StraceMode::kTable);
    if (!traced.finished.ok()) throw Error(title + " failed: " + traced.finished.err);
    results.attachments.push_back({.title = title, .text = traced.text, .on = Place::kHost});
  }
  return results;
}

}  // namespace perfrig::harness
