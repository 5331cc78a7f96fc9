#include "harness/compare/strategies/ratios.h"

#include "harness/compare/strategies/break_even.h"
#include "suites/unit/sweep/made_up.h"

namespace perfrig::harness {
namespace {

using testing::HasSubstr;

// Naive takes 100, its twin `control`, and affinity `affinity`.
Run judged_run(double affinity, double control, double noise = 0.01) {
  Run run{{.measurements = {made_up_times("naive", 100, noise, 1),
                            made_up_times("affinity", affinity, noise, 2),
                            made_up_times("naive", control, noise, 3)}}};
  std::vector<Measurement>& rows = run.measurements;
  rows[2].key.variant.control = true;
  const Verdict twin = judge_control({rows[2], rows[0]}, 0.001);
  run.verdicts = {judge_times({rows[1], rows[0]}, twin, 0.001), twin};
  for (std::size_t side = 0; side < 2; ++side) {
    rows.push_back(row_of_samples(rows[side].key, {80}));
    rows.back().key.metric = Quantity::kSyscalls;
  }
  return run;
}

TEST(Ratios, FindingFollowsTheVerdict) {
  EXPECT_THAT(findings_in(judged_run(25, 100, 0)), HasSubstr("the whole is 4.00× as fast"));
  EXPECT_THAT(findings_in(judged_run(300, 100, 0)), HasSubstr("the whole takes 3.00× as long"));
  EXPECT_THAT(findings_in(judged_run(100, 100)), HasSubstr("the whole takes as long"));
  EXPECT_THAT(findings_in(judged_run(90, 100, 0.5)), HasSubstr("the whole is inconclusive"));
}

TEST(Ratios, FailedControlMakesAClearDifferenceInconclusive) {
  EXPECT_EQ(judged_run(25, 100).verdicts[0].outcome, Outcome::kImproved);
  const harness::Run run = judged_run(25, 110);
  EXPECT_EQ(run.verdicts[0].outcome, Outcome::kInconclusive);
  EXPECT_THAT(findings_in(run), HasSubstr("The A/A control failed"));
  EXPECT_THAT(findings_in(run), testing::Not(HasSubstr("as fast")));
}

TEST(Ratios, HeadlineGivesIpisAndTheTimeOfThePhasesThatTheyGovern) {
  harness::Run run =
      simulated_sweep({.strategies = {"naive", "affinity"}, .cpus = {1, 2}, .events = {640}});
  for (Measurement& row : run.measurements) row.key.on = Place::kHost;
  const Scenario scenario{.cpus = 2, .events = 640};
  for (const Phase phase : {Phase::kOpen, Phase::kRead, Phase::kClose}) {
    run.verdicts.push_back(
        {scenario.key({"affinity"}, phase, Quantity::kTime), kNaive, Outcome::kImproved, 0.25});
  }
  EXPECT_EQ(
      describe(run).findings.at(0).text,
      "On the host (2 CPUs, 640 events), replacing naive with affinity takes IPIs from 2,561 to 0. "
      "Of the phases that they govern, read is 4.00× as fast and close is 4.00× as fast.");
}

TEST(Ratios, TooFewPairsGiveNoInterval) {
  const Measurement slow = row_of_samples({}, {9, 9, 9});
  const Measurement fast = row_of_samples({}, {1, 1, 1});
  const Verdict verdict = judge_times({fast, slow}, judge_control({slow, slow}, 0.001), 0.001);
  EXPECT_EQ(verdict.outcome, Outcome::kInconclusive);
  EXPECT_EQ(verdict.interval, std::nullopt);
}

// For 1, 2, 4 ... operations; a ratio within a fifth of 1 is inconclusive.
Run break_even_run(const std::vector<double>& ratios) {
  Run run;
  for (const double ratio : ratios) {
    run.verdicts.push_back(
        {.key = {.cpus = 2, .events = 1 << run.verdicts.size(), .variant = {.break_even = true}},
         .outcome = ratio > 1.2   ? Outcome::kRegressed
                    : ratio < 0.8 ? Outcome::kImproved
                                  : Outcome::kInconclusive,
         .ratio = ratio});
  }
  run.break_even = {find_break_even(run.verdicts)};
  return run;
}

TEST(BreakEven, LiesBetweenTheLastClearLossAndTheFirstClearWin) {
  const harness::Run run = break_even_run({4, 2, 1.1, 1 / 1.1, 0.5, 0.3});
  EXPECT_NEAR(*run.break_even[0].operations, 5.657, 0.001);
  EXPECT_THAT(findings_in(run), HasSubstr("from about 6, surely between 2 and 16 operations"));
}

TEST(BreakEven, EarlyWinThatALaterLossContradictsDoesNotCount) {
  const BreakEven found = break_even_run({2, 0.5, 2, 0.5}).break_even[0];
  EXPECT_EQ(found.low, 4);
  EXPECT_EQ(found.high, 8);
  EXPECT_GT(found.operations, 4);
}

TEST(BreakEven, NoCrossingGivesNoNumber) {
  EXPECT_EQ(break_even_run({4, 3, 2}).break_even[0].operations, std::nullopt);
  EXPECT_EQ(break_even_run({1.1, 0.9}).break_even[0].operations, std::nullopt);
  EXPECT_THAT(findings_in(break_even_run({4, 3, 2})), HasSubstr("still loses at 4"));
  EXPECT_THAT(findings_in(break_even_run({0.5, 0.4})), HasSubstr("not shown to lose"));
  EXPECT_THAT(findings_in(break_even_run({1.1, 0.9})), HasSubstr("inconclusive"));
}

}  // namespace
}  // namespace perfrig::harness
