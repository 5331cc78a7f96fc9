#include "harness/measure/strategies/on_host.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <thread>

#include "harness/measure/ipi_probe.h"
#include "harness/measure/spinner.h"
#include "harness/measure/strace.h"
#include "harness/measure/strategies/ratios.h"
#include "harness/measure/strategies/sweep.h"
#include "harness/measure/strategies/trial.h"
#include "harness/results/variant.h"
#include "harness/stats/interval.h"
#include "harness/system/progress.h"
#include "perfrig/kernel/thread_executor.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

// Positions among a cell's contenders: each against the first, and the later ones against affinity,
// which is what perf does today.
std::vector<std::pair<std::size_t, std::size_t>> pairings_of(const SweepCell& cell) {
  std::vector<std::pair<std::size_t, std::size_t>> pairings;
  std::size_t affinity = 0;
  for (std::size_t side = 1; side < cell.contenders.size(); ++side) {
    if (cell.contenders[side].tag == kControlTag) continue;
    pairings.emplace_back(side, 0);
    if (affinity != 0) pairings.emplace_back(side, affinity);
    if (cell.contenders[side].strategy == "affinity") affinity = side;
  }
  return pairings;
}

double error_rate_for(const std::vector<SweepCell>& cells) {
  std::size_t comparisons = 0;
  // The time of each phase, and the skew; for the control too.
  for (const SweepCell& cell : cells) {
    comparisons += (pairings_of(cell).size() + 1) * (kPhases.size() + 1);
  }
  return kSweepErrorRate / static_cast<double>(comparisons);
}

std::size_t default_rounds(const SweepCell& cell, double error_rate) {
  constexpr double kSecondsForACell = 3;
  constexpr std::size_t kMostOutliers = 20;
  const double round =
      estimated_seconds(cell.cpus, cell.events) * static_cast<double>(cell.contenders.size());
  std::size_t outliers = 0;
  while (outliers < kMostOutliers &&
         round * static_cast<double>(least_pairs(error_rate, outliers + 1)) < kSecondsForACell) {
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

std::vector<Measurement> run_rounds(const SweepCell& cell, const CpuMap& cpus, std::size_t rounds,
                                    bool warm_up, std::mt19937_64& random) {
  SyscallTally tally;
  ThreadExecutor executor(tally);
  IpiProbe probe;
  const TrialRig rig{linux_kernel(), executor, tally, [&] { return probe.count(); }, true};
  executor.reserve_descriptors(cpus.size() * static_cast<std::size_t>(cell.events));
  const HostLoad load(cell.load, cpus);

  std::vector<std::vector<Trial>> trials(cell.contenders.size());
  std::vector<std::size_t> order(trials.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  IdleWindows idle;
  for (std::size_t round = warm_up ? 0 : 1; round <= rounds; ++round) {
    show_progress(fmt::format("{}: round {} of {}", cell.describe(), round, rounds));
    std::shuffle(order.begin(), order.end(), random);
    for (const std::size_t side : order) {
      HostStage::start_on(cpus);
      const Trial trial = run_trial(rig, cell, cell.contenders[side], cpus);
      if (round > 0) trials[side].push_back(trial);
    }
    if (round > 0) idle.add(probe, *trials.front().back().back().time_ns);
  }
  load.require_unbroken();

  std::vector<Measurement> rows;
  for (std::size_t side = 0; side < trials.size(); ++side) {
    std::ranges::move(rows_of_trials(cell, cell.contenders[side], trials[side]),
                      std::back_inserter(rows));
  }
  if (!idle.ipis.empty()) {
    const Contender nobody{"idle", std::string(kControlTag)};
    rows.push_back(row_of_samples(cell.key(nobody, "total", "ipis"), idle.ipis));
    rows.push_back(row_of_samples(cell.key(nobody, "total", "time_ns"), idle.times));
  }
  return rows;
}

void judge_cell(const SweepCell& cell, const std::vector<Measurement>& rows, double error_rate,
                std::vector<Verdict>& verdicts) {
  if (cell.contenders.back().tag != kControlTag) return;
  const auto judge_figure = [&](const char* phase, const char* metric) {
    const auto row = [&](std::size_t side) -> const Measurement& {
      return *std::ranges::find(rows, cell.key(cell.contenders[side], phase, metric),
                                &Measurement::key);
    };
    const Verdict control = judge_control({row(cell.contenders.size() - 1), row(0)}, error_rate);
    for (const auto& [subject, against] : pairings_of(cell)) {
      verdicts.push_back(judge_times({row(subject), row(against)}, control, error_rate));
    }
    verdicts.push_back(control);
  };
  for (const char* phase : kPhases) judge_figure(phase, "time_ns");
  judge_figure("read", "skew_ns");
}

CpuMap cpus_of(const SweepCell& cell, const HostStage& stage) {
  return stage.usable().lowest(static_cast<std::size_t>(cell.cpus));
}

}  // namespace

void measure_on_host(const std::vector<SweepCell>& cells, const HostStage& stage,
                     const HostRounds& rounds, Run& run) {
  std::mt19937_64 random(run.context.seed);
  const double error_rate = error_rate_for(cells);
  for (const SweepCell& cell : cells) {
    const std::size_t count =
        rounds.pairs ? static_cast<std::size_t>(*rounds.pairs) : default_rounds(cell, error_rate);
    std::vector<Measurement> rows =
        run_rounds(cell, cpus_of(cell, stage), count, rounds.warm_up, random);
    judge_cell(cell, rows, error_rate, run.verdicts);
    std::ranges::move(rows, std::back_inserter(run.measurements));
  }
  if (!IpiProbe().count()) {
    run.notes.emplace_back(
        "This machine's /proc/interrupts shows no function call interrupts, so "
        "the host's IPIs were not measured.");
  }
  const std::size_t needed = least_pairs(error_rate);
  if (rounds.pairs && std::cmp_less(*rounds.pairs, needed) && !run.verdicts.empty()) {
    run.notes.push_back(
        fmt::format("Times have no intervals: this many comparisons need --pairs {}.", needed));
  }
}

void run_untimed(const SweepCell& cell, const HostStage& stage, int count) {
  SyscallTally tally;
  const TrialRig rig{linux_kernel(), thread_executor(), tally, [] { return std::nullopt; }};
  const CpuMap cpus = cpus_of(cell, stage);
  HostStage::start_on(cpus);
  for (int trial = 0; trial < count; ++trial) run_trial(rig, cell, cell.contenders.front(), cpus);
}

void attach_strace_tables(const std::vector<SweepCell>& cells, Run& run) {
  for (const SweepCell& cell : cells) {
    for (const auto& [strategy, tag] : cell.contenders) {
      if (tag == kControlTag) continue;
      const std::string title = fmt::format("strace -c of {}{} ({})", strategy,
                                            tag.empty() ? "" : ", " + tag, cell.describe());
      show_progress(title);
      Command command{.arguments = {own_program(), "compare", "--untimed=1", "--on=host",
                                    "--strategies=" + strategy, fmt::format("--cpus={}", cell.cpus),
                                    fmt::format("--events={}", cell.events),
                                    fmt::format("--group={}", cell.group)},
                      .limit = std::chrono::minutes(30)};
      if (cell.open_enabled) command.arguments.emplace_back("--open-enabled");
      if (tag == kUnmergedTag) command.arguments.emplace_back("--no-merge-groups");
      const Straced traced = run_straced(command, StraceMode::kTable);
      if (!traced.finished.ok()) throw Error(title + " failed: " + traced.finished.err);
      run.attachments.push_back({title, traced.text});
    }
  }
  run.notes.emplace_back(
      "Each strace table is of a separate process, its start-up included, on an idle machine. Its "
      "times are those of a traced program, and are used nowhere.");
}

}  // namespace perfrig::harness
