// Judges the samples of two commands. It may be asked after every pair: the error rate holds over
// all looks and all metrics together. docs/comparing-commands.md gives the reasoning.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/compare/programs/samples.h"
#include "harness/results/results.h"
#include "harness/statistics/judge.h"
#include "harness/statistics/sequential.h"

namespace perfrig::harness {

struct CommandRules {
  Thresholds thresholds;
  // The chance that equal commands are called regressed.
  double error_rate = 0.01;
  // The metrics that decide the exit status, and so when to stop.
  std::set<Quantity> gates = {Quantity::kTime, Quantity::kCpuTime, Quantity::kSyscalls,
                              Quantity::kIpis, Quantity::kRemoteOperations};
  // The user chose them, so one that reaches no verdict makes the run inconclusive.
  bool named = false;
  // Each figure that the commands print is a gate too.
  bool reported = false;
  // The number of timed pairs, if it is fixed. One look allows narrower intervals.
  std::optional<std::size_t> pairs;

  bool traces() const {
    return std::ranges::any_of(gates, [](const Quantity& gate) {
      return gate.counts_calls() || gate == Quantity::kRemoteOperations;
    });
  }
};

struct CommandFindings {
  // Their keys have only the metric.
  std::vector<Verdict> verdicts;
  // Metrics on which more pairs would decide nothing, each with the reason as its detail.
  std::vector<Verdict> unjudged;

  bool a_gate_is(Outcome outcome) const { return harness::a_gate_is(verdicts, outcome); }
};

// The verdicts at `key`. What is unjudged is a note, or an inconclusive gate if the user named it.
Results command_verdicts(CommandFindings findings, const CommandRules& rules, Key key);

class CommandJudge {
 public:
  explicit CommandJudge(CommandRules rules);

  const CommandRules& rules() const { return rules_; }

  // Wall time first, then CPU time, IPIs and the reported figures.
  CommandFindings judge_timed(const CommandSamples& samples);
  // Syscalls, and remote operations.
  CommandFindings judge_traced(const CommandSamples& samples);

  // The fewest timed pairs that give an interval.
  std::size_t least_timed_pairs();

 private:
  std::size_t timed_rank(std::size_t pairs);
  Verdict noisy(const Quantity& metric, const PairedValues& values, std::size_t rank,
                std::size_t least) const;
  Verdict timed(const Quantity& metric, const PairedValues& values);
  Verdict counted(const Quantity& metric, const PairedValues& values);
  void judge_cpu_time(const CommandSamples& samples, CommandFindings& findings);
  void judge_ipis(const CommandSamples& samples, CommandFindings& findings);
  void judge_reported(const CommandSamples& samples, CommandFindings& findings);
  void judge_steady_calls(const CommandSamples& samples, CommandFindings& findings);

  void judge_named_calls(const CommandSamples& samples, CommandFindings& findings);

  CommandRules rules_;
  double metric_rate_;
  SequentialRanks ranks_;
  // By the number of figures that share the rate.
  std::map<std::size_t, SequentialRanks> figure_ranks_;
};

}  // namespace perfrig::harness
