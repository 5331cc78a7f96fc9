// The whole stopping rule, on modelled commands with a clock of their own.
#include <cmath>
#include <random>

#include "harness/compare/programs/sampling.h"
#include "harness/results/exit_status.h"
#include "harness/results/names.h"
#include "perfrig/support/error.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using std::chrono::nanoseconds;
using testing::HasSubstr;

struct ModelCommand {
  double wall_ns = 10e6;
  // Of the wall time, before any waiting for a CPU.
  double cpu_share = 1;
  double ipis = 3;
  SyscallCounts steady = {{"read", 40}, {"write", 10}};
  // The mean of a count that varies.
  double futexes = 0;
  double away = 0;
  // What it prints, each with noise of its own.
  std::vector<double> figures;
};

struct ModelNoise {
  // The deviation of a run's logarithm, apart from outliers.
  double jitter = 0.015;
  double outliers = 0.06;
  // The machine's speed wanders by this much a run.
  double drift = 0.002;
  // How much slower the second run of each pair is.
  double second_run = 0;
  // The chance that a run waits some ticks for its CPU.
  double stalls = 0;
  // Others' IPIs in 10 ms; they come in bursts. Negative if the machine shows none.
  double background_ipis = 1;
};

const ModelNoise kBesideASpinner{.jitter = 0.03, .stalls = 0.3, .background_ipis = 4};
const ModelNoise kDrifting{.drift = 0.02, .second_run = 0.03};
const ModelNoise kIpiStorm{.background_ipis = 300};

class ModelRunner : public CommandRunner {
 public:
  ModelRunner(const BeforeAfter<ModelCommand>& commands, const ModelNoise& noise,
              std::uint64_t seed)
      : commands_(commands), noise_(noise), random_(seed) {}

  TimedRun time(CommandSide side) override {
    const ModelCommand& command = commands_[side];
    speed_ = 0.995 * speed_ + noise_.drift * normal();
    double factor = std::exp(speed_ + noise_.jitter * normal());
    if (chance(noise_.outliers)) factor *= 1 + 0.2 * exponential();
    if (++runs_ % 2 == 0) factor *= 1 + noise_.second_run;
    const double work = command.wall_ns * factor;
    const double wall = work + (chance(noise_.stalls) ? 4e6 * std::ceil(exponential()) : 0);
    const double cpu_noise = command.cpu_share < 1 ? std::exp(0.3 * normal()) : 1;
    const auto others = idle_ipis(nanoseconds(static_cast<std::int64_t>(wall)));
    TimedRun run{wall, work * command.cpu_share * cpu_noise,
                 others ? std::optional(*others + poisson(command.ipis)) : std::nullopt};
    for (const double figure : command.figures) {
      run.figures[{Quantity::kReported, std::to_string(run.figures.size())}] = {
          figure * std::exp(noise_.jitter * normal())};
    }
    return run;
  }

  TracedRun trace(CommandSide side, nanoseconds) override {
    const ModelCommand& command = commands_[side];
    if (command.steady.empty()) throw Unavailable("no strace here");
    now_ += nanoseconds(static_cast<std::int64_t>(2 * command.wall_ns));
    TracedRun run{command.steady, command.away, command.away};
    if (command.futexes > 0)
      run.calls["futex"] = static_cast<std::uint64_t>(poisson(command.futexes));
    return run;
  }

  std::optional<double> idle_ipis(nanoseconds window) override {
    now_ += window;
    if (noise_.background_ipis < 0) return std::nullopt;
    return std::floor(noise_.background_ipis * static_cast<double>(window.count()) / 10e6 *
                      exponential());
  }

  nanoseconds now() override { return now_; }

 private:
  double normal() { return std::normal_distribution()(random_); }
  double exponential() { return std::exponential_distribution()(random_); }
  bool chance(double p) { return std::bernoulli_distribution(p)(random_); }
  double poisson(double mean) { return std::poisson_distribution(mean)(random_); }

  BeforeAfter<ModelCommand> commands_;
  ModelNoise noise_;
  std::mt19937_64 random_;
  nanoseconds now_{};
  double speed_ = 0;
  int runs_ = 0;
};

struct ModelCampaign {
  ModelCommand before;
  ModelCommand after = before;
  ModelNoise noise;
  CommandRules rules;
  std::chrono::milliseconds budget = std::chrono::seconds(30);
  int trials = 100;
};

struct ModelTally {
  // Trials by their exit status.
  int regressed = 0;
  int inconclusive = 0;
  // Trials by a metric's outcome.
  std::map<std::pair<std::string, Outcome>, int> outcomes;
  double mean_seconds = 0;
  // Of the last trial.
  std::map<std::string, Verdict> verdicts;
  CommandSamples samples;

  int count(const std::string& metric, Outcome outcome) { return outcomes[{metric, outcome}]; }
};

ModelTally simulate(const ModelCampaign& campaign) {
  CommandJudge judge(campaign.rules);
  ModelTally tally;
  for (int trial = 0; trial < campaign.trials; ++trial) {
    const auto seed = static_cast<std::uint64_t>(trial);
    ModelRunner runner({campaign.before, campaign.after}, campaign.noise, seed + 1'000'000);
    tally.samples = sample_commands(runner, judge, campaign.budget, seed);
    Results all = command_verdicts(judge.judge_timed(tally.samples), campaign.rules, {});
    all += command_verdicts(judge.judge_traced(tally.samples), campaign.rules, {});
    tally.regressed += exit_status(all) == kExitFailed ? 1 : 0;
    tally.inconclusive += exit_status(all) == kExitSkipped ? 1 : 0;
    tally.verdicts.clear();
    for (const Verdict& verdict : all.verdicts) {
      ++tally.outcomes[{name(verdict.key.metric), verdict.outcome}];
      tally.verdicts[name(verdict.key.metric)] = verdict;
    }
    tally.mean_seconds += std::chrono::duration<double>(runner.now()).count() / campaign.trials;
  }
  return tally;
}

TEST(StoppingRule, EqualCommandsAreUnchangedInAboutASecond) {
  const ModelTally tally = simulate({.trials = 300});
  EXPECT_EQ(tally.regressed + tally.inconclusive, 0);
  EXPECT_LT(tally.mean_seconds, 1.2);
}

TEST(StoppingRule, NoKindOfNoiseMakesEqualCommandsRegressOrStayOpen) {
  for (const ModelNoise& noise : {kBesideASpinner, kDrifting, kIpiStorm}) {
    const ModelTally tally = simulate({.noise = noise, .trials = 60});
    EXPECT_EQ(tally.regressed, 0);
    EXPECT_LE(tally.inconclusive, 1);
  }
}

// The worst case: every metric is noisy and sits exactly at the threshold, and no look can say
// "unchanged". The rate is high so that few trials can tell a broken rule from a sound one.
TEST(StoppingRule, HoldsItsRateOverAllLooksAndMetrics) {
  for (const ModelNoise& noise : {kBesideASpinner, kDrifting}) {
    const ModelTally tally =
        simulate({.before = {.cpu_share = 0.5, .ipis = 1e6, .futexes = 1000},
                  .noise = noise,
                  .rules = {.thresholds = {.change = 0, .unchanged = 0}, .error_rate = 0.2},
                  .budget = std::chrono::milliseconds(1500),
                  .trials = 150});
    EXPECT_LE(tally.regressed, 15);
    EXPECT_GE(tally.regressed, 1) << "the case is too easy to test anything";
  }
}

TEST(StoppingRule, HoldsItsRateOverAllReportedFigures) {
  const ModelTally tally = simulate({.before = {.figures = std::vector(20, 1.0)},
                                     .rules = {.thresholds = {.change = 0, .unchanged = 0},
                                               .error_rate = 0.4,
                                               .gates = {},
                                               .reported = true},
                                     .budget = std::chrono::milliseconds(600),
                                     .trials = 60});
  EXPECT_LE(tally.regressed, 12);
}

TEST(StoppingRule, AGrossRegressionOfOneFigureDoesNotHideASmallerOne) {
  ModelTally tally = simulate({.before = {.figures = {1, 1, 1}},
                               .after = {.figures = {2, 1.08, 1}},
                               .noise = {.jitter = 0.025},
                               .rules = {.gates = {}, .reported = true},
                               .trials = 30});
  EXPECT_GE(tally.count("reported:1", Outcome::kRegressed), 25);
  EXPECT_EQ(tally.count("reported:2", Outcome::kRegressed), 0);
}

TEST(StoppingRule, CatchesTenPercentMoreWork) {
  for (const ModelNoise& noise : {ModelNoise{}, kBesideASpinner, kDrifting}) {
    ModelTally tally = simulate({.after = {.wall_ns = 11e6}, .noise = noise, .trials = 50});
    EXPECT_EQ(tally.count("time_ns", Outcome::kRegressed), 50);
  }
}

TEST(StoppingRule, CallsLessWorkImproved) {
  ModelTally tally = simulate({.after = {.wall_ns = 9e6}, .trials = 20});
  EXPECT_EQ(tally.count("time_ns", Outcome::kImproved), 20);
  EXPECT_EQ(tally.regressed + tally.inconclusive, 0);
}

TEST(StoppingRule, AlwaysCatchesOneExtraSyscallEvenAmongCallsThatVary) {
  for (const double futexes : {0, 3, 2000}) {
    ModelTally tally = simulate({.before = {.steady = {{"read", 100'000}}, .futexes = futexes},
                                 .after = {.steady = {{"read", 100'001}}, .futexes = futexes},
                                 .trials = 40});
    EXPECT_EQ(tally.count("syscalls:read", Outcome::kRegressed), 40) << futexes;
    EXPECT_EQ(tally.regressed, 40);
  }
}

TEST(StoppingRule, ACallThatReplacesOthersIsNoRegression) {
  const SyscallCounts replaced = {{"read", 39}, {"pread64", 1}, {"write", 10}};
  EXPECT_EQ(simulate({.after = {.steady = replaced}, .trials = 5}).regressed, 0);
  EXPECT_EQ(
      simulate({.before = {.futexes = 9}, .after = {.steady = replaced, .futexes = 9}, .trials = 5})
          .regressed,
      0);
  ModelTally batched = simulate({.before = {.futexes = 500},
                                 .after = {.steady = {{"read", 45}, {"write", 10}}, .futexes = 400},
                                 .trials = 20});
  EXPECT_EQ(batched.regressed, 0);
  EXPECT_EQ(batched.count("syscalls", Outcome::kImproved), 20);
}

TEST(StoppingRule, CountsThatVaryAreJudgedAsNoisy) {
  for (const double futexes : {0.7, 30.0}) {
    const ModelTally equal = simulate({.before = {.futexes = futexes}, .trials = 40});
    EXPECT_EQ(equal.regressed + equal.inconclusive, 0);
  }
  ModelTally more = simulate({.before = {.futexes = 300}, .after = {.futexes = 360}, .trials = 20});
  EXPECT_EQ(more.count("syscalls", Outcome::kRegressed), 20);
  EXPECT_THAT(more.verdicts.at("syscalls").detail, HasSubstr("varies between runs"));
}

TEST(StoppingRule, AFewMoreIpisAreBackgroundAndHundredsAreNot) {
  const ModelTally few = simulate({.after = {.ipis = 9}, .trials = 20});
  EXPECT_EQ(few.regressed + few.inconclusive, 0);
  EXPECT_FALSE(few.verdicts.contains("ipis"));
  const ModelTally slight = simulate({.before = {.ipis = 30}, .after = {.ipis = 40}, .trials = 20});
  EXPECT_EQ(slight.regressed + slight.inconclusive, 0);
  for (const ModelNoise& noise : {ModelNoise{.background_ipis = 0}, kIpiStorm}) {
    ModelTally many =
        simulate({.before = {.ipis = 0.1}, .after = {.ipis = 640}, .noise = noise, .trials = 20});
    EXPECT_GE(many.count("ipis", Outcome::kRegressed), 19);
  }
  ModelTally fewer = simulate({.before = {.ipis = 640}, .after = {}, .trials = 5});
  EXPECT_EQ(fewer.count("ipis", Outcome::kImproved), 5);
}

TEST(StoppingRule, ABusyIdleWindowHidesNoRiseInIpis) {
  CommandSamples samples{.idle_ipis = {600}};
  samples.timed.assign(12, {{1e8, 1e7, 14}, {1e8, 1e7, 206}});
  EXPECT_TRUE(CommandJudge({}).judge_timed(samples).a_gate_is(Outcome::kRegressed));
}

TEST(StoppingRule, UncountedIpisHoldUpOnlyARunThatNamesThem) {
  const ModelNoise hidden{.background_ipis = -1};
  EXPECT_EQ(simulate({.noise = hidden, .trials = 1}).inconclusive, 0);
  EXPECT_EQ(simulate({.noise = hidden,
                      .rules = {.gates = {Quantity::kIpis}, .named = true},
                      .budget = std::chrono::seconds(1),
                      .trials = 1})
                .inconclusive,
            1);
}

TEST(StoppingRule, ANamedGateThatTheBackgroundDrownsIsNoPass) {
  CommandSamples samples{.idle_ipis = {3000}};
  samples.timed.assign(12, {{1e8, 1e7, 3010}, {1e8, 1e7, 3020}});
  for (const bool named : {false, true}) {
    const CommandRules rules{.gates = {Quantity::kIpis}, .named = named};
    const Results results = command_verdicts(CommandJudge(rules).judge_timed(samples), rules, {});
    EXPECT_EQ(exit_status(results), named ? kExitSkipped : kExitOk);
    EXPECT_EQ(results.notes.empty(), named);
  }
}

TEST(StoppingRule, ASleepersNoisyCpuTimeDoesNotHoldUpTheVerdictButARiseGates) {
  const ModelTally equal = simulate({.before = {.cpu_share = 0.05}, .trials = 30});
  EXPECT_EQ(equal.regressed + equal.inconclusive, 0);
  EXPECT_LT(equal.mean_seconds, 1.2);
  ModelTally more =
      simulate({.before = {.cpu_share = 0.05}, .after = {.cpu_share = 0.2}, .trials = 30});
  EXPECT_EQ(more.count("cpu_time_ns", Outcome::kRegressed), 30);
}

TEST(StoppingRule, OneOperationAwayGatesUnlessLeftOut) {
  ModelTally tally = simulate({.after = {.away = 1}, .trials = 1});
  EXPECT_EQ(tally.regressed, 1);
  EXPECT_EQ(tally.verdicts.at("away_operations").detail, "1 more in each of 9 pairs");
  tally = simulate({.after = {.away = 1}, .rules = {.gates = {Quantity::kSyscalls}}, .trials = 1});
  EXPECT_EQ(tally.regressed, 0);
}

TEST(StoppingRule, AtTheBudgetsEndItSaysWhatItCouldHaveSeen) {
  ModelTally noisy =
      simulate({.noise = {.jitter = 0.4}, .budget = std::chrono::seconds(2), .trials = 10});
  EXPECT_EQ(noisy.inconclusive, 10);
  EXPECT_NEAR(noisy.mean_seconds, 2, 0.05);
  EXPECT_THAT(noisy.verdicts.at("time_ns").detail, HasSubstr("could have shown a change of"));

  ModelTally slow = simulate({.before = {.wall_ns = 12e9}, .trials = 1});
  EXPECT_EQ(slow.verdicts.at("time_ns").detail,
            "1 pair cannot show a change of any size; it takes 12");
}

TEST(StoppingRule, FixedPairsAreAllRunWhateverTheBudget) {
  const ModelTally tally =
      simulate({.rules = {.pairs = 50}, .budget = std::chrono::milliseconds(400), .trials = 1});
  EXPECT_EQ(tally.samples.timed.size(), 50);
}

TEST(StoppingRule, WithoutStraceSyscallsAreInconclusiveNotPassed) {
  ModelTally tally = simulate({.before = {.steady = {}}, .trials = 1});
  EXPECT_EQ(tally.inconclusive, 1);
  EXPECT_EQ(tally.verdicts.at("syscalls").detail, "no strace here");
  tally = simulate({.before = {.steady = {}}, .rules = {.gates = {Quantity::kTime}}, .trials = 1});
  EXPECT_EQ(tally.inconclusive, 0);
}

TEST(StoppingRule, ASleepersCpuTimeIsJudgedInFullWhereWallTimeIsNoGate) {
  ModelTally tally = simulate({.before = {.cpu_share = 0.01},
                               .after = {.cpu_share = 0.013},
                               .rules = {.gates = {Quantity::kCpuTime}, .named = true},
                               .trials = 20});
  EXPECT_EQ(tally.count("cpu_time_ns", Outcome::kRegressed), 20);
}

}  // namespace
}  // namespace perfrig::harness
