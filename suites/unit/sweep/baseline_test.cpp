#include "harness/compare/strategies/baseline.h"

#include "harness/compare/strategies/on_sim.h"
#include "harness/compare/strategies/sweep.h"
#include "harness/compare/strategies/trial.h"
#include "harness/results/exit_status.h"
#include "suites/unit/sweep/made_up.h"

namespace perfrig::harness {
namespace {

Run simulated_run() { return simulated_sweep({.cpus = {4}, .events = {8}}); }

Measurement& row_in(Run& run, const char* subject, const char* phase, const char* metric) {
  return *std::ranges::find_if(run.measurements, [&](const Measurement& row) {
    return row.key.subject == subject && name(row.key.phase) == phase &&
           name(row.key.metric) == metric;
  });
}

// Naive takes `naive` and affinity `affinity`, give or take `noise`.
Run timed_run(double naive, double affinity, double noise = 0.03, double control = 1) {
  Run run{{.measurements = {made_up_times("naive", naive, noise, 1),
                            made_up_times("affinity", affinity, noise, 2),
                            made_up_times("naive", naive * control, noise, 3)}}};
  run.measurements.back().key.variant.control = true;
  return run;
}

int status_against(const Run& baseline, Run& run) {
  run += judge_against_baseline(baseline, kBaselineThreshold, run);
  return exit_status(run);
}

int status_against(const Run& baseline, Run&& run) { return status_against(baseline, run); }

TEST(Baseline, EqualCountsPass) {
  harness::Run run = simulated_run();
  EXPECT_EQ(status_against(simulated_run(), run), kExitOk);
  EXPECT_THAT(findings_in(run), testing::StartsWith("Nothing regressed against the baseline"));
}

TEST(Baseline, OneExtraSyscallOrPredictedIpiFailsAndOneFewerDoesNot) {
  for (const char* metric : {"syscalls", "syscalls:read", "ipis"}) {
    harness::Run run = simulated_run();
    row_in(run, "workers", "read", metric).value += 1;
    EXPECT_EQ(status_against(run, simulated_run()), kExitOk) << metric;
    EXPECT_EQ(status_against(simulated_run(), run), kExitFailed) << metric;
    EXPECT_THAT(findings_in(run), testing::HasSubstr("1 figure regressed"));
  }
}

TEST(Baseline, CallThatWasNeverMadeBeforeFails) {
  harness::Run run = simulated_run();
  Measurement added = row_in(run, "naive", "read", "syscalls:read");
  added.key.metric = {Quantity::kCall, "futex"};
  run.measurements.push_back(added);
  EXPECT_EQ(status_against(simulated_run(), run), kExitFailed);
}

TEST(Baseline, OnARealKernelOnlyThreadlessSyscallsAreExact) {
  const auto status_with_one_more = [](const char* subject, const char* metric) {
    harness::Run baseline = simulated_run();
    for (Measurement& row : baseline.measurements) row.key.on = Place::kHost;
    harness::Run run = baseline;
    row_in(run, subject, "read", metric).value += 1;
    return status_against(baseline, run);
  };
  EXPECT_EQ(status_with_one_more("affinity", "syscalls"), kExitFailed);
  EXPECT_EQ(status_with_one_more("affinity", "ipis"), kExitOk);
  EXPECT_EQ(status_with_one_more("workers", "syscalls"), kExitOk);
}

TEST(Baseline, VanishedRowFails) {
  harness::Run run = simulated_run();
  run.measurements.erase(run.measurements.begin());
  EXPECT_EQ(status_against(run, simulated_run()), kExitOk);
  EXPECT_EQ(status_against(simulated_run(), run), kExitFailed);
  EXPECT_THAT(findings_in(run), testing::Not(testing::HasSubstr("Nothing regressed")));
}

TEST(Baseline, RowsOfAPlaceThatCouldNotBeHadAreNotGoneAndHideNoRegression) {
  harness::Run baseline = simulated_run();
  baseline.measurements.push_back(baseline.measurements.front());
  baseline.measurements.back().key.on = Place::kGuest;
  harness::Run run = simulated_run();
  run.unfinished = {{Unfinished::Cause::kUnavailable, "no QEMU", Place::kGuest}};
  EXPECT_EQ(status_against(baseline, harness::Run(run)), kExitSkipped);
  run.measurements.front().value += 1;
  EXPECT_EQ(status_against(baseline, run), kExitFailed);
}

TEST(Baseline, SlowerMachineIsNoRegressionButAWorseRatioIs) {
  EXPECT_EQ(status_against(timed_run(100, 20), timed_run(1000, 200)), kExitOk);
  EXPECT_EQ(status_against(timed_run(100, 20), timed_run(10, 3)), kExitFailed);
}

TEST(Baseline, RatioThatCannotBeJudgedIsNotAPass) {
  const harness::Run baseline = timed_run(100, 20);
  EXPECT_EQ(status_against(baseline, timed_run(100, 30, 0.9)), kExitSkipped);

  EXPECT_EQ(status_against(baseline, timed_run(100, 25.2)), kExitSkipped);
  EXPECT_EQ(status_against(baseline, timed_run(100, 60, 0.03, 1.2)), kExitSkipped);
  harness::Run unchecked = timed_run(100, 20);
  unchecked.measurements.pop_back();
  EXPECT_EQ(status_against(baseline, unchecked), kExitSkipped);

  harness::Run elsewhere = timed_run(100, 60);
  elsewhere.context.machine_key = "other";
  EXPECT_EQ(status_against(baseline, elsewhere), kExitSkipped);
  EXPECT_THAT(findings_in(elsewhere), testing::HasSubstr("another kind of machine"));

  harness::Run disturbed = timed_run(100, 60);
  disturbed.verdicts = {
      {.key = made_up_times("naive", 1, 0, 1).key, .against = kNaive, .interval = {{1.2, 1.4}}}};
  disturbed.verdicts[0].key.variant.control = true;
  EXPECT_EQ(status_against(harness::Run(disturbed), timed_run(100, 200)), kExitSkipped);
  EXPECT_EQ(status_against(baseline, disturbed), kExitSkipped);

  const harness::Run alone{{.measurements = {baseline.measurements[1]}}};
  EXPECT_EQ(status_against(alone, harness::Run(alone)), kExitSkipped);
}

TEST(Baseline, EmulatedTimesAreNeverJudgedAndAloneAreNoPass) {
  std::array runs{timed_run(100, 20), timed_run(100, 90)};
  for (harness::Run& run : runs) {
    for (Measurement& row : run.measurements) row.key.variant.emulated = true;
  }
  EXPECT_EQ(status_against(runs[0], runs[1]), kExitSkipped);
  ASSERT_EQ(runs[1].verdicts.size(), 1);
  EXPECT_EQ(runs[1].verdicts[0].ratio, std::nullopt);
  EXPECT_THAT(findings_in(runs[1]), testing::HasSubstr("no row is an exact count or a real time"));
}

TEST(Baseline, CellThatTheBaselineLacksIsNamedAsNotJudged) {
  harness::Run run = simulated_run();
  status_against(simulated_run(), run);
  EXPECT_THAT(run.notes, testing::IsEmpty());
  run += simulated_sweep({.cpus = {2}, .events = {8}});
  EXPECT_EQ(status_against(simulated_run(), run), kExitOk);
  EXPECT_THAT(run.notes, testing::ElementsAre(testing::ContainsRegex("Not judged.*cpus 2,")));
}

}  // namespace
}  // namespace perfrig::harness
