#include "harness/compare/builds/growth.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/compare/builds/build.h"
#include "harness/report/text_format.h"
#include "harness/results/row_index.h"
#include "harness/statistics/interval.h"
#include "harness/statistics/robust.h"

namespace perfrig::harness {
namespace {

// Naming CPUs, or counting on all, takes a few calls more or less.
constexpr double kStartUpSlack = 8;

// How often a heap grows depends on the C library and on what else is in it.
bool manages_memory(std::string_view call) {
  constexpr std::array kCalls{"brk", "mmap", "munmap", "mremap", "madvise", "mprotect"};
  return std::ranges::count(kCalls, call) > 0;
}

double calls_in(const CostByPhase& run, Phase phase, const Quantity& metric) {
  double sum = 0;
  for (const auto& [own, cost] : run) {
    if (phase == Phase::kTotal ? own == Phase::kStartUp : own != phase) continue;
    for (const auto& [name, count] : cost.calls) {
      const bool wanted = metric.kind == Quantity::kCall
                              ? name == metric.name
                              : metric == Quantity::kSyscalls || !manages_memory(name);
      if (wanted) sum += static_cast<double>(count);
    }
  }
  return sum;
}

// Of each run. For start-up, only what it has beyond the smallest run's.
std::vector<double> judged_calls(const BuildCalls& build, Phase phase, const Quantity& metric) {
  const double fixed = phase == Phase::kStartUp ? calls_in(build.smallest, phase, metric) : 0;
  std::vector<double> samples;
  samples.reserve(build.runs.size());
  for (const CostByPhase& run : build.runs) {
    samples.push_back(std::max(calls_in(run, phase, metric) - fixed, 0.0));
  }
  return samples;
}

// `rise` bounds how much more the later build costs, of which anything within `excused` is no
// change.
Verdict verdict_on_rise(Key key, const std::string& against, double before, double after,
                        const Bounds& rise, const Bounds& excused) {
  return {.key = std::move(key),
          .against = against,
          .outcome = rise[0] > excused[1]   ? Outcome::kRegressed
                     : rise[1] < excused[0] ? Outcome::kImproved
                     : rise[1] > excused[1] ? Outcome::kInconclusive
                                            : Outcome::kUnchanged,
          .ratio = before > 0 ? std::optional(after / before) : std::nullopt,
          .detail = fmt::format("{} to {}", format_count(before), format_count(after))};
}

Verdict judge_one_count(const Key& key, const Scenario& scenario, const BuildCalls& first,
                        const BuildCalls& later) {
  const std::vector<double> before = judged_calls(first, key.phase, key.metric);
  const std::vector<double> after = judged_calls(later, key.phase, key.metric);
  const Bounds rise{std::ranges::min(after) - std::ranges::max(before),
                    std::ranges::max(after) - std::ranges::min(before)};
  // The smallest run cannot tell its own fixed cost.
  const Scenario smallest = smallest_like(scenario);
  const double fixed = scenario.cpus == smallest.cpus && scenario.events == smallest.events
                           ? 0
                           : calls_in(later.smallest, key.phase, key.metric) -
                                 calls_in(first.smallest, key.phase, key.metric);
  const bool of_start_up = key.phase == Phase::kStartUp;
  Verdict verdict =
      verdict_on_rise(key, first.subject, median(before), median(after), rise,
                      of_start_up ? Bounds{-kStartUpSlack, kStartUpSlack}
                                  : Bounds{std::min(fixed, 0.0), std::max(fixed, 0.0)});
  if (of_start_up) {
    verdict.detail += " that grow with CPUs and events";
  } else if (verdict.outcome == Outcome::kUnchanged && median(before) != median(after)) {
    verdict.detail += ", a difference that does not grow with CPUs or events";
  }
  return verdict;
}

std::set<Quantity> calls_made(const BuildCalls& first, const BuildCalls& later) {
  std::set<Quantity> calls;
  for (const BuildCalls* build : {&first, &later}) {
    for (const auto& [phase, cost] : build->runs.front()) {
      for (const auto& [name, count] : cost.calls) calls.insert({Quantity::kCall, name});
    }
  }
  return calls;
}

std::vector<Verdict> judge_pair_of_builds(const Scenario& scenario, const BuildCalls& first,
                                          const BuildCalls& later) {
  std::vector<Verdict> verdicts;
  const auto judge = [&](Phase phase, const Quantity& metric, bool even_if_unchanged) {
    Verdict verdict =
        judge_one_count(scenario.key({later.subject}, phase, metric), scenario, first, later);
    if (even_if_unchanged || verdict.outcome != Outcome::kUnchanged) {
      verdicts.push_back(std::move(verdict));
    }
  };
  for (const Phase phase : kPhases) judge(phase, Quantity::kSyscalls, phase == Phase::kTotal);
  judge(Phase::kStartUp, Quantity::kGrowingSyscalls, true);
  for (const Quantity& call : calls_made(first, later)) {
    for (const Phase phase : kPhases) judge(phase, call, false);
    if (!manages_memory(call.name)) judge(Phase::kStartUp, call, false);
  }
  return verdicts;
}

Verdict judge_interrupt_rows(const Measurement& first, const Measurement& later) {
  constexpr double kErrorRate = 0.001;
  std::vector<double> rises(later.samples.size());
  std::ranges::transform(later.samples, first.samples, rises.begin(), std::minus());
  // With too few rounds for an interval, all of them must agree.
  const std::size_t rank = std::max<std::size_t>(median_rank(rises.size(), kErrorRate), 1);
  // A kernel has errands of its own, and each move or wake-up can be an IPI too.
  double slack = 2 + 0.02 * std::min(first.value, later.value);
  if (later.key.metric == Quantity::kIpis) slack += 10 + 6 * later.key.cpus;
  if (later.key.on == Place::kSim) slack = 0;
  Verdict verdict = verdict_on_rise(later.key, first.key.subject, first.value, later.value,
                                    *bounds_at_rank(rises, rank), {-slack, slack});
  // A thread that the scheduler moves during a pass finds a second CPU's events to be its own.
  constexpr std::size_t kRoundsToRuleOutAMove = 3;
  if (later.key.on != Place::kSim && rises.size() < kRoundsToRuleOutAMove &&
      verdict.outcome != Outcome::kUnchanged && std::min(first.value, later.value) > slack &&
      std::abs(later.value - first.value) <= later.key.events + slack) {
    verdict.outcome = Outcome::kInconclusive;
    verdict.detail += ", as one move by the scheduler could make it; give --pairs 3";
  }
  return verdict;
}

}  // namespace

Results call_results(const Scenario& scenario, const BuildCalls& build, const BuildCalls& first) {
  if (build.runs.empty()) return {};
  const Side side{build.subject};
  Results results{.measurements = cost_rows(build.runs, scenario.key(side))};
  results.measurements.push_back(
      row_of_samples(scenario.key(side, Phase::kStartUp, Quantity::kGrowingSyscalls),
                     judged_calls(build, Phase::kStartUp, Quantity::kGrowingSyscalls)));
  if (build.subject != first.subject && !first.runs.empty())
    results.verdicts = judge_pair_of_builds(scenario, first, build);
  return results;
}

std::vector<Verdict> judge_interrupts(const Scenario& scenario, const Results& measured) {
  const RowIndex rows(measured);
  const std::vector<Side> builds = builds_in(scenario);
  std::vector<Verdict> verdicts;
  for (std::size_t later = 1; later < builds.size(); ++later) {
    for (const Phase phase : kPhases) {
      for (const Quantity metric : {Quantity::kCrossCalls, Quantity::kIpis}) {
        const Measurement* before = rows.find(scenario.key(builds.front(), phase, metric));
        const Measurement* after = rows.find(scenario.key(builds[later], phase, metric));
        if (before == nullptr || after == nullptr) continue;
        Verdict verdict = judge_interrupt_rows(*before, *after);
        if (phase == Phase::kTotal || verdict.outcome != Outcome::kUnchanged) {
          verdicts.push_back(std::move(verdict));
        }
        break;
      }
    }
  }
  return verdicts;
}

}  // namespace perfrig::harness
