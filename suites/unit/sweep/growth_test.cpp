// The gates on builds, with made-up costs.
#include "harness/compare/builds/growth.h"

#include "harness/compare/gates.h"
#include "harness/results/exit_status.h"
#include "perfrig/support/error.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

const Scenario kTwoBuilds{Place::kHost, 8, 64, 1, Load::kIdle, {}, {{"perf a"}, {"perf b"}}};

// It makes `fixed` more of a call whatever it counts, and `each` more for each counter.
BuildCalls build_making(const char* subject, Phase phase = Phase::kRead, const char* call = "read",
                        std::uint64_t fixed = 0, std::uint64_t each = 0) {
  const auto run = [&](std::uint64_t counters) {
    CostByPhase costs{{Phase::kOpen, {.calls = {{"perf_event_open", counters}}}},
                      {Phase::kRead, {.calls = {{"read", counters}}}},
                      {Phase::kStartUp, {.calls = {{"openat", 500}}}}};
    costs[phase].calls[call] += fixed + each * counters;
    return costs;
  };
  return {subject, {run(512)}, run(4)};
}

int status_with(const BuildCalls& later, const std::string& gate,
                const BuildCalls& first = build_making("perf a")) {
  Results results = call_results(kTwoBuilds, first, first);
  results += call_results(kTwoBuilds, later, first);
  return exit_status(with_build_gates(results, parse_gates({gate}), {}));
}

TEST(BuildGates, FixedCostPassesAndGrowthFailsInAnyPhase) {
  for (const Phase phase : {Phase::kOpen, Phase::kClose, Phase::kStartUp}) {
    EXPECT_EQ(status_with(build_making("perf b", phase, "ioctl", 1000), "syscalls"), 0);
    EXPECT_EQ(status_with(build_making("perf b", phase, "ioctl", 0, 1), "syscalls"), 1);
  }
}

TEST(BuildGates, ASmallerFixedCostDoesNotHideGrowthInStartUp) {
  EXPECT_EQ(status_with(build_making("perf b", Phase::kStartUp, "openat", 0, 1), "syscalls",
                        build_making("perf a", Phase::kStartUp, "openat", 5000)),
            1);
}

TEST(BuildGates, AHeapThatGrowsIsNoRegression) {
  EXPECT_EQ(status_with(build_making("perf b", Phase::kStartUp, "brk", 0, 1), "syscalls"), 0);
}

TEST(BuildGates, OneCallIsJudgedAlone) {
  const BuildCalls later = build_making("perf b", Phase::kEnable, "ioctl", 0, 1);
  EXPECT_EQ(status_with(later, "syscalls:ioctl"), 1);
  EXPECT_EQ(status_with(later, "IOCTL"), 1);
  EXPECT_EQ(status_with(later, "syscalls:read"), 0);
}

TEST(BuildGates, AGateWithoutAVerdictIsInconclusive) {
  for (const char* gate : {"time", "ipis", "cpu", "away", "syscalls:mount"}) {
    EXPECT_EQ(status_with(build_making("perf b"), gate), kExitSkipped) << gate;
  }
  EXPECT_THROW(parse_gates({"ipi"}), InputError);
}

TEST(BuildGates, ACountThatIsHigherOnlyInSomeRunsIsInconclusive) {
  BuildCalls later = build_making("perf b");
  later.runs.push_back(build_making("perf b", Phase::kRead, "read", 0, 1).runs.front());
  EXPECT_EQ(status_with(later, "syscalls"), kExitSkipped);
}

int status_with_interrupts(const std::vector<double>& ipis, const std::vector<double>& calls,
                           double first = 0) {
  Results results;
  const auto add = [&](const Quantity& metric, const std::vector<double>& later) {
    if (later.empty()) return;
    results.measurements.push_back(row_of_samples(kTwoBuilds.key({"perf a"}, Phase::kTotal, metric),
                                                  std::vector(later.size(), first)));
    results.measurements.push_back(
        row_of_samples(kTwoBuilds.key({"perf b"}, Phase::kTotal, metric), later));
  };
  add(Quantity::kIpis, ipis);
  add(Quantity::kCrossCalls, calls);
  results.verdicts = judge_interrupts(kTwoBuilds, results);
  return exit_status(with_build_gates(results, {Quantity::kIpis}, {}));
}

TEST(BuildGates, CrossCallsDecideWhereThereAreAny) {
  EXPECT_EQ(status_with_interrupts({900, 900, 900}, {0, 1, 0}), 0);
  EXPECT_EQ(status_with_interrupts({0, 0, 0}, {7, 7, 7}), 1);
  EXPECT_EQ(status_with_interrupts({20, 30, 10}, {}), 0);
  EXPECT_EQ(status_with_interrupts({448, 450, 460}, {}), 1);
  EXPECT_EQ(status_with_interrupts({0, 450, 0}, {}), kExitSkipped);
}

TEST(BuildGates, OneRoundCannotTellARiseFromAMoveByTheScheduler) {
  EXPECT_EQ(status_with_interrupts({}, {448}, 384), kExitSkipped);
  EXPECT_EQ(status_with_interrupts({}, {448, 448, 448}, 384), 1);
  EXPECT_EQ(status_with_interrupts({}, {896}, 448), 1);
}

TEST(BuildGates, TimeIsHeldToTheThreshold) {
  Results results{.verdicts = {{.key = kTwoBuilds.key({"perf a"}, Phase::kTotal, Quantity::kTime),
                                .against = "naive"},
                               {.key = kTwoBuilds.key({"perf b"}, Phase::kTotal, Quantity::kTime),
                                .against = "perf a",
                                .interval = {{1.09, 1.11}}}}};
  EXPECT_EQ(exit_status(results), 0);
  EXPECT_EQ(exit_status(with_build_gates(results, {Quantity::kTime}, {})), 1);
  EXPECT_EQ(exit_status(with_build_gates(results, {Quantity::kTime}, thresholds_for(0.2))), 0);
}

}  // namespace
}  // namespace perfrig::harness
