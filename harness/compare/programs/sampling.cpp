#include "harness/compare/programs/sampling.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "harness/system/interrupt.h"
#include "harness/system/progress.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

using std::chrono::nanoseconds;

// Judging sorts all the samples, so with many it is done only at every few percent of growth.
bool is_time_to_look(std::size_t pairs) { return pairs % (1 + pairs / 64) == 0; }

class CommandSampler {
 public:
  CommandSampler(CommandRunner& runner, CommandJudge& judge, nanoseconds budget, std::uint64_t seed)
      : runner_(runner), judge_(judge), end_(runner.now() + budget), random_(seed) {}

  CommandSamples sample() {
    // This pair fills the caches, and finds a broken command before strace blurs its message.
    const nanoseconds start = runner_.now();
    samples_.warm_up = {runner_.time(CommandSide::kBefore), runner_.time(CommandSide::kAfter)};
    if (judge_.rules().reported) {
      most_timed_ = std::min(
          most_timed_, kMostFigurePairs / std::max<std::size_t>(samples_.figures().size(), 1));
    }
    timed_cost_ = traced_cost_ = runner_.now() - start;

    // Exact counts come first because they need few pairs, but they may not starve the times.
    try {
      add_traced_pairs(runner_.now() + (end_ - runner_.now()) / 2);
      add_timed_pairs();
      add_traced_pairs(end_);
    } catch (const Interrupted&) {
      // The pairs so far may show a regression. Whatever runs next meets the interrupt again.
      if (samples_.traced.empty() && samples_.timed.empty()) throw;
    }
    // One pair decides nothing, but shows how long the commands take.
    if (samples_.timed.empty()) samples_.timed.push_back(samples_.warm_up);
    return std::move(samples_);
  }

 private:
  template <typename Measure>
  auto run_pair(nanoseconds& cost, Measure measure) {
    const nanoseconds start = runner_.now();
    BeforeAfter<decltype(measure(CommandSide::kBefore))> pair;
    std::array order = {CommandSide::kBefore, CommandSide::kAfter};
    if (random_() % 2 == 0) std::swap(order[0], order[1]);
    for (const CommandSide side : order) pair[side] = measure(side);
    cost = runner_.now() - start;
    return pair;
  }

  void add_traced_pairs(nanoseconds end) {
    constexpr nanoseconds kLeastLimit = std::chrono::seconds(2);
    while (samples_.tracing_trouble.empty() && runner_.now() + traced_cost_ <= end &&
           !traced_enough()) {
      show_progress(fmt::format("traced pair {}", samples_.traced.size() + 1));
      try {
        samples_.traced.push_back(run_pair(traced_cost_, [&](CommandSide side) {
          return runner_.trace(side, std::max(end - runner_.now(), kLeastLimit));
        }));
      } catch (const Unavailable& error) {
        samples_.tracing_trouble = error.what();
      }
    }
  }

  bool traced_enough() {
    const std::size_t pairs = samples_.traced.size();
    if (pairs >= kMostCommandPairs) return true;
    if (!is_time_to_look(pairs)) return false;
    const CommandFindings findings = judge_.judge_traced(samples_);
    regressed_ = findings.a_gate_is(Outcome::kRegressed);
    return !findings.a_gate_is(Outcome::kInconclusive);
  }

  void add_timed_pairs() {
    while (!timed_enough()) {
      show_progress(fmt::format("timed pair {}", samples_.timed.size() + 1));
      samples_.timed.push_back(
          run_pair(timed_cost_, [&](CommandSide side) { return runner_.time(side); }));
      if (samples_.timed.size() <= 3 || samples_.timed.size() % 16 == 0) add_idle_window();
    }
  }

  bool timed_enough() {
    const std::size_t pairs = samples_.timed.size();
    if (judge_.rules().pairs) return pairs >= *judge_.rules().pairs;
    if (pairs >= most_timed_ || runner_.now() + timed_cost_ > end_) return true;
    if (pairs < judge_.least_timed_pairs() || !is_time_to_look(pairs)) return false;
    CommandFindings findings = judge_.judge_timed(samples_);
    // After a regression the exit status is settled, and only the wall time is worth waiting for.
    // Reported figures get as many pairs again, so that the report has those that regressed less.
    if (regressed_ || findings.a_gate_is(Outcome::kRegressed)) {
      settled_at_ = std::min(settled_at_, pairs);
      std::erase_if(findings.verdicts, [&](const Verdict& verdict) {
        const Quantity::Kind kind = verdict.key.metric.kind;
        return kind != Quantity::kTime && (kind != Quantity::kReported || pairs >= 2 * settled_at_);
      });
    }
    return !findings.a_gate_is(Outcome::kInconclusive);
  }

  void add_idle_window() {
    constexpr double kLongestWindowNs = 100e6;
    const BeforeAfter<TimedRun>& last = samples_.timed.back();
    const double run = std::max({last.before.wall_ns, last.after.wall_ns, 1.0});
    const double window = std::min(run, kLongestWindowNs);
    if (const auto ipis = runner_.idle_ipis(nanoseconds(static_cast<std::int64_t>(window)))) {
      samples_.idle_ipis.push_back(std::round(*ipis * run / window));
    }
  }

  CommandRunner& runner_;
  CommandJudge& judge_;
  nanoseconds end_;
  std::mt19937_64 random_;
  // Of the last pair.
  nanoseconds timed_cost_{};
  nanoseconds traced_cost_{};
  bool regressed_ = false;
  std::size_t most_timed_ = kMostCommandPairs;
  // The timed pairs that there were when a regression was first known.
  std::size_t settled_at_ = kMostCommandPairs;
  CommandSamples samples_;
};

}  // namespace

CommandSamples sample_commands(CommandRunner& runner, CommandJudge& judge, nanoseconds budget,
                               std::uint64_t seed) {
  return CommandSampler(runner, judge, budget, seed).sample();
}

}  // namespace perfrig::harness
