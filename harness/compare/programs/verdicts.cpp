#include "harness/compare/programs/verdicts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "harness/report/text_format.h"
#include "harness/statistics/robust.h"
#include "perfrig/support/lists.h"

namespace perfrig::harness {
namespace {

// Wall time, CPU time, IPIs, syscalls and remote operations. All share the rate whether they gate
// or not, so that no verdict in a report is less sure than the exit status.
constexpr double kJudgedMetrics = 5;

// Reported figures share this part of the rate among them, and leave the rest to those.
constexpr double kShareOfFigures = 0.5;

// A count that is the same in this many runs of each side is taken as unchanged.
constexpr std::size_t kPairsForEqualCounts = 5;

// Starting, waking and reaping a process sends up to about this many IPIs, whatever it does.
constexpr double kIpisOfAnyProcess = 20;

// An IPI costs some microseconds, so one in this time is about 1% of a run.
constexpr double kNanosecondsPerMinorIpi = 1e6;

bool is_steady(const PairedValues& values) {
  const auto constant = [](const std::vector<double>& side) {
    return std::ranges::adjacent_find(side, std::not_equal_to()) == side.end();
  };
  return !values.before.empty() && constant(values.before) && constant(values.after);
}

std::vector<double> pair_differences(const PairedValues& values) {
  std::vector<double> differences(values.after.size());
  std::ranges::transform(values.after, values.before, differences.begin(), std::minus());
  return differences;
}

std::string pairs_in_words(std::size_t pairs) {
  return fmt::format("{} pair{}", pairs, pairs == 1 ? "" : "s");
}

std::string too_few_pairs(std::size_t pairs, std::size_t least) {
  return fmt::format("{} cannot show a change of any size; it takes {}", pairs_in_words(pairs),
                     least);
}

Outcome reversed(Outcome outcome) {
  if (outcome == Outcome::kRegressed) return Outcome::kImproved;
  return outcome == Outcome::kImproved ? Outcome::kRegressed : outcome;
}

// As when a benchmark has started to fail now and then.
bool only_after_drops(const CommandSamples& samples, const Quantity& figure) {
  const auto always_prints = [&](CommandSide side) {
    return std::ranges::all_of(samples.timed, [&](const BeforeAfter<TimedRun>& pair) {
      return pair[side].figures.contains(figure);
    });
  };
  return !always_prints(CommandSide::kAfter) && always_prints(CommandSide::kBefore);
}

Verdict left_unjudged(const Verdict& verdict, std::string reason) {
  return {.key = verdict.key, .gate = verdict.gate, .detail = std::move(reason)};
}

}  // namespace

CommandJudge::CommandJudge(CommandRules rules)
    : rules_(std::move(rules)),
      metric_rate_(rules_.error_rate * (rules_.reported ? 1 - kShareOfFigures : 1) /
                   kJudgedMetrics),
      ranks_(metric_rate_) {}

std::size_t CommandJudge::least_timed_pairs() {
  return rules_.pairs ? least_pairs(metric_rate_) : ranks_.least_count();
}

std::size_t CommandJudge::timed_rank(std::size_t pairs) {
  return rules_.pairs ? median_rank(pairs, metric_rate_) : ranks_.rank(pairs);
}

Verdict CommandJudge::noisy(const Quantity& metric, const PairedValues& values, std::size_t rank,
                            std::size_t least) const {
  const std::vector<double> ratios = pair_ratios(values.after, values.before);
  const RatioEstimate estimate = ratio_at_rank(ratios, rank);
  // These bounds may be infinite, so that a rise from nothing is judged too.
  Verdict verdict{.key = {.metric = metric},
                  .outcome = judge(bounds_at_rank(ratios, rank), rules_.thresholds),
                  .ratio = estimate.ratio,
                  .interval = estimate.interval,
                  .gate = rules_.gates.contains(metric),
                  .detail = pairs_in_words(ratios.size())};
  if (verdict.outcome != Outcome::kInconclusive) return verdict;
  if (rank == 0) {
    verdict.detail = too_few_pairs(ratios.size(), least);
  } else if (const auto size = detectable_change(estimate, rules_.thresholds)) {
    verdict.detail += fmt::format(" could have shown a change of {:.1f}% or more", *size * 100);
  } else {
    verdict.detail += " leave the ratio unbounded, since a count is often 0";
  }
  return verdict;
}

Verdict CommandJudge::timed(const Quantity& metric, const PairedValues& values) {
  return noisy(metric, values, timed_rank(values.before.size()), least_timed_pairs());
}

Verdict CommandJudge::counted(const Quantity& metric, const PairedValues& values) {
  const std::size_t pairs = values.before.size();
  if (!is_steady(values)) {
    Verdict verdict = noisy(metric, values, ranks_.rank(pairs), ranks_.least_count());
    if (pairs > 0) verdict.detail = "varies between runs; " + verdict.detail;
    return verdict;
  }
  const double before = values.before[0];
  const double after = values.after[0];
  // If the commands are equal, the random order puts the higher count on the same side of every
  // pair with a chance of 2^-pairs.
  const std::size_t least = before == after
                                ? kPairsForEqualCounts
                                : static_cast<std::size_t>(std::ceil(-std::log2(metric_rate_)));
  Verdict verdict = noisy(metric, values, pairs < least ? 0 : 1, least);
  if (pairs < least) return verdict;
  verdict.outcome = judge_exact(after, before);
  verdict.detail = before == after
                       ? fmt::format("the same in all {} pairs", pairs)
                       : fmt::format("{} {} in each of {} pairs", std::abs(after - before),
                                     after > before ? "more" : "fewer", pairs);
  return verdict;
}

CommandFindings CommandJudge::judge_timed(const CommandSamples& samples) {
  CommandFindings findings{.verdicts = {timed(Quantity::kTime, samples.wall_ns())}};
  judge_cpu_time(samples, findings);
  judge_ipis(samples, findings);
  if (rules_.reported) judge_reported(samples, findings);
  return findings;
}

void CommandJudge::judge_reported(const CommandSamples& samples, CommandFindings& findings) {
  const ReportedFigures figures = samples.figures();
  if (figures.empty()) return;
  const double rate = rules_.error_rate * kShareOfFigures / static_cast<double>(figures.size());
  SequentialRanks& ranks = figure_ranks_.try_emplace(figures.size(), rate).first->second;
  for (const auto& [metric, figure] : figures) {
    const auto leave = [&, &metric = metric](bool gate, const char* reason) {
      findings.unjudged.push_back({.key = {.metric = metric}, .gate = gate, .detail = reason});
    };
    const auto is_negative = [](double value) { return value < 0; };
    const PairedValues values = samples.reported(metric);
    const std::size_t pairs = values.before.size();
    if (figure.better == Better::kNeither) {
      leave(false, "neither more nor less of it is better");
    } else if (!samples.warm_up.before.figures.contains(metric)) {
      leave(false, "only the --after command prints it");
    } else if (pairs == 0) {
      // A benchmark that is gone, or now fails, must not pass.
      leave(true, "the --after command does not print it");
    } else if (std::ranges::any_of(values.before, is_negative) ||
               std::ranges::any_of(values.after, is_negative)) {
      leave(true, "it can be negative, so it has no ratio");
    } else {
      Verdict verdict = rules_.pairs
                            ? noisy(metric, values, median_rank(pairs, rate), least_pairs(rate))
                            : noisy(metric, values, ranks.rank(pairs), ranks.least_count());
      verdict.gate = true;
      if (metric.higher_is_better) verdict.outcome = reversed(verdict.outcome);
      if (verdict.outcome != Outcome::kRegressed && only_after_drops(samples, metric)) {
        leave(true, "the --after command does not print it in every run");
        continue;
      }
      findings.verdicts.push_back(std::move(verdict));
    }
  }
}

// A command that mostly waits has little CPU time, and that little is noisy. Settling it to a few
// percent would take hundreds of pairs and tell nothing, unless the user named that gate.
void CommandJudge::judge_cpu_time(const CommandSamples& samples, CommandFindings& findings) {
  const PairedValues cpu = samples.cpu_ns();
  const Verdict verdict = timed(Quantity::kCpuTime, cpu);
  const auto added = bounds_at_rank(pair_differences(cpu), timed_rank(cpu.before.size()));
  const bool wall_stands_in = !verdict.gate || !rules_.named;
  if (wall_stands_in && verdict.outcome == Outcome::kInconclusive && added &&
      (*added)[1] < rules_.thresholds.unchanged * median(samples.wall_ns().before)) {
    findings.unjudged.push_back(left_unjudged(
        verdict, fmt::format("it is noisy, and any rise is under {:.3g}% of the wall time",
                             rules_.thresholds.unchanged * 100)));
    return;
  }
  findings.verdicts.push_back(verdict);
}

// IPIs are the whole machine's, and most commands send next to none, so that a ratio alone would
// call three against two a regression. A change must also stand clear of the background.
void CommandJudge::judge_ipis(const CommandSamples& samples, CommandFindings& findings) {
  const PairedValues ipis = samples.ipis();
  Verdict verdict = timed(Quantity::kIpis, ipis);
  if (ipis.before.empty()) {
    findings.unjudged.push_back(
        left_unjudged(verdict, "/proc/interrupts does not show function call interrupts here"));
    return;
  }
  // An idle CPU is woken by IPIs that a busy one is spared, so the idle window can show more than
  // a run does. The background of a run is no more than the quieter command's whole count.
  const double idle = samples.idle_ipis.empty() ? 0 : median(samples.idle_ipis);
  const double background =
      kIpisOfAnyProcess + std::min({idle, median(ipis.before), median(ipis.after)});
  const std::vector<double> differences = pair_differences(ipis);
  const auto added = bounds_at_rank(differences, timed_rank(differences.size()));
  // Too few pairs for an interval are too few to dismiss the metric.
  bool minor = added && std::max(median(ipis.before), median(ipis.after)) <= background;
  if (!minor && added && verdict.outcome != Outcome::kUnchanged) {
    const auto [least, most] = *added;
    if (least <= background && most >= -background) {
      if (verdict.outcome != Outcome::kInconclusive) {
        verdict.detail +=
            fmt::format(" do not show a change beyond the background of {:.0f}", background);
      }
      verdict.outcome = Outcome::kInconclusive;
    }
    const double slight = median(samples.wall_ns().before) / kNanosecondsPerMinorIpi;
    minor = verdict.outcome == Outcome::kInconclusive &&
            std::abs(median(differences)) <= background && most <= background + slight;
  }
  if (minor) {
    findings.unjudged.push_back(
        left_unjudged(verdict, "any rise is too small to tell from the machine's background"));
  } else {
    findings.verdicts.push_back(verdict);
  }
}

CommandFindings CommandJudge::judge_traced(const CommandSamples& samples) {
  CommandFindings findings;
  if (!rules_.traces()) return findings;
  findings.verdicts.push_back(counted(Quantity::kSyscalls, samples.syscalls()));
  judge_steady_calls(samples, findings);
  judge_named_calls(samples, findings);
  // Until a run has been traced, nobody knows whether the commands use perf events.
  if (samples.uses_perf_events() || (samples.traced.empty() && !findings.verdicts[0].gate &&
                                     rules_.gates.contains(Quantity::kRemoteOperations))) {
    findings.verdicts.push_back(counted(Quantity::kRemoteOperations, samples.remote_operations()));
  } else if (rules_.named && rules_.gates.contains(Quantity::kRemoteOperations)) {
    findings.unjudged.push_back({.key = {.metric = Quantity::kRemoteOperations},
                                 .gate = true,
                                 .detail = samples.traced.empty()
                                               ? "no run was traced"
                                               : "neither command opened a perf event"});
  }
  for (Verdict& verdict : findings.verdicts) {
    if (verdict.outcome == Outcome::kInconclusive && !samples.tracing_trouble.empty()) {
      verdict.detail = samples.tracing_trouble;
    }
  }
  return findings;
}

void CommandJudge::judge_named_calls(const CommandSamples& samples, CommandFindings& findings) {
  for (const Quantity& gate : rules_.gates) {
    if (gate.kind != Quantity::kCall) continue;
    if (samples.traced.empty() || samples.syscall_names().contains(gate.name)) {
      findings.verdicts.push_back(counted(gate, samples.syscalls(gate.name)));
    } else {
      findings.unjudged.push_back(
          {.key = {.metric = gate}, .gate = true, .detail = "neither command made that call"});
    }
  }
}

// Calls that vary, such as futex and poll, must not hide one more of those that do not. A rise is
// forgiven if other steady calls fell by as much, or if the total is known to have fallen.
void CommandJudge::judge_steady_calls(const CommandSamples& samples, CommandFindings& findings) {
  const Verdict total = findings.verdicts[0];
  if (total.outcome != Outcome::kRegressed &&
      (!total.interval || (*total.interval)[1] < 1 || is_steady(samples.syscalls()))) {
    return;
  }
  double net = 0;
  std::vector<Verdict> risen;
  for (const std::string& name : samples.syscall_names()) {
    const PairedValues calls = samples.syscalls(name);
    if (!is_steady(calls)) continue;
    net += calls.after[0] - calls.before[0];
    Verdict verdict = counted({Quantity::kCall, name}, calls);
    // One that has a gate of its own is judged there.
    if (verdict.gate || verdict.outcome != Outcome::kRegressed) continue;
    verdict.gate = total.gate;
    risen.push_back(std::move(verdict));
  }
  if (net > 0) append(findings.verdicts, risen);
}

Results command_verdicts(CommandFindings findings, const CommandRules& rules, Key key) {
  Results results{.verdicts = std::move(findings.verdicts)};
  for (const Verdict& verdict : findings.unjudged) {
    const bool is_figure = verdict.key.metric.kind == Quantity::kReported;
    if (verdict.gate && (rules.named || is_figure)) {
      results.verdicts.push_back(verdict);
    } else if (is_figure || !rules.reported) {
      results.notes.push_back(
          fmt::format("No verdict on {}: {}.", in_words(verdict.key.metric), verdict.detail));
    }
  }
  key.subject = kAfter;
  for (Verdict& verdict : results.verdicts) {
    key.metric = verdict.key.metric;
    verdict.key = key;
    verdict.against = kBefore;
  }
  return results;
}

}  // namespace perfrig::harness
