#include "harness/compare/strategies/break_even.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "harness/compare/probes/spinner.h"
#include "harness/compare/strategies/ratios.h"
#include "harness/compare/strategies/trial.h"
#include "harness/results/names.h"
#include "harness/statistics/interval.h"
#include "harness/system/interrupt.h"
#include "harness/system/progress.h"
#include "perfrig/counting/counter_table.h"
#include "perfrig/counting/schedule.h"

namespace perfrig::harness {
namespace {

constexpr std::array kOperationCounts{1,  2,   3,   4,   6,   8,   12,  16,   24,   32,   48,  64,
                                      96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072};

// One counting event on each CPU, read over and over: every read is the same cross-CPU call, and
// thousands of events would take seconds to enable.
class ReadPasses {
 public:
  explicit ReadPasses(const CpuMap& cpus) : target_{.cpus = cpus} {
    for (std::size_t site = 0; site < cpus.size(); ++site) {
      if (const int code = table_.open(site, batch_, 0)) {
        throw Error(with_errno("cannot open an event on each CPU", code), code);
      }
    }
  }

  double time(Schedule& schedule, int count) {
    const auto steps = static_cast<std::size_t>(count);
    const std::vector<std::size_t> operations(table_.sites().size(), steps);
    const Pass pass{.sites = table_.sites(),
                    .steps = steps,
                    .operations = operations,
                    .run = [&](std::size_t site, std::size_t) { table_.read(site, batch_); }};
    PreparedHost::start_on(target_.cpus);
    const std::chrono::nanoseconds start = linux_kernel().now();
    schedule.run(pass);
    return static_cast<double>((linux_kernel().now() - start).count());
  }

 private:
  const EventList events_ = software_events(1);
  const Target target_;
  const Batch batch_{.events = {0}};
  CounterTable table_{linux_kernel(), events_, target_, true};
};

bool moving_wins(const Verdict& verdict) { return verdict.outcome == Outcome::kImproved; }

}  // namespace

BreakEven find_break_even(std::span<const Verdict> verdicts) {
  const Key& key = verdicts.front().key;
  BreakEven found{.on = key.on, .cpus = key.cpus, .load = key.load};
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    const Verdict& verdict = verdicts[i];
    const double operations = verdict.key.events;
    // Whatever was shown for fewer operations counts only while no larger count contradicts it.
    if (verdict.outcome == Outcome::kRegressed) {
      found.low = operations;
      found.high.reset();
    }
    if (moving_wins(verdict) && !found.high) found.high = operations;
    const double ratio = verdict.ratio.value_or(1);
    const double before = i > 0 ? verdicts[i - 1].ratio.value_or(1) : 0;
    if (ratio >= 1 && !found.high) found.operations.reset();
    if (ratio < 1 && before >= 1 && !found.operations) {
      // Along a straight line between the two, on logarithmic axes.
      const double fewer = verdicts[i - 1].key.events;
      found.operations =
          fewer * std::pow(operations / fewer, std::log(before) / std::log(before / ratio));
    }
  }
  if (!found.low || !found.high) found.operations.reset();
  return found;
}

Results measure_break_even(const PreparedHost& host, int cpus, Load load,
                           const HostRounds& rounds) {
  const CpuMap measured = host.usable().lowest(static_cast<std::size_t>(cpus));
  // Two comparisons at each count, under each of two loads.
  const double error_rate = kSweepErrorRate / (4 * kOperationCounts.size());
  const std::size_t pairs =
      rounds.pairs ? static_cast<std::size_t>(*rounds.pairs) : least_pairs(error_rate, 8);
  const std::array<Side, 3> sides{{{kNaive}, {"affinity"}, {.subject = kNaive, .control = true}}};
  const auto from_afar = make_in_place_schedule(linux_kernel(), thread_executor());
  const auto moving = make_affinity_schedule(linux_kernel(), thread_executor());
  ReadPasses passes(measured);
  const HostLoad spinners(load, measured);
  std::mt19937_64 random(rounds.seed);

  Results results;
  std::vector<Verdict> verdicts;
  for (const int count : kOperationCounts) {
    show_progress(fmt::format("break-even, {}: {} operations a CPU", name(load), count));
    std::array<std::vector<double>, sides.size()> samples;
    std::array<std::size_t, sides.size()> order{0, 1, 2};
    for (std::size_t round = 0; round <= pairs; ++round) {
      throw_if_interrupted();
      std::shuffle(order.begin(), order.end(), random);
      for (const std::size_t side : order) {
        const double time = passes.time(side == 1 ? *moving : *from_afar, count);
        if (round > 0) samples.at(side).push_back(time);
      }
    }
    const Scenario scenario{
        .cpus = cpus, .events = count, .load = load, .variant = {.break_even = true}};
    std::array<Measurement, sides.size()> rows;
    for (std::size_t side = 0; side < sides.size(); ++side) {
      rows.at(side) = row_of_samples(scenario.key(sides.at(side), Phase::kRead, Quantity::kTime),
                                     samples.at(side));
    }
    const Verdict control = judge_control({rows[2], rows[0]}, error_rate);
    verdicts.push_back(judge_times({rows[1], rows[0]}, control, error_rate));
    results += {.measurements = {rows.begin(), rows.end()}, .verdicts = {verdicts.back(), control}};
    constexpr std::ptrdiff_t kWinsInARow = 4;
    if (std::ssize(verdicts) >= kWinsInARow &&
        std::all_of(verdicts.end() - kWinsInARow, verdicts.end(), moving_wins)) {
      break;
    }
  }
  spinners.require_unbroken();
  results.break_even = {find_break_even(verdicts)};
  return results;
}

}  // namespace perfrig::harness
