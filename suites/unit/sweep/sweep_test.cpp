#include "harness/compare/strategies/sweep.h"

#include "harness/compare/strategies/on_sim.h"
#include "harness/results/row_index.h"
#include "perfrig/support/error.h"
#include "suites/unit/sweep/made_up.h"

namespace perfrig::harness {
namespace {

std::vector<int> cpu_counts_of(const std::vector<Scenario>& cells) {
  std::vector<int> counts;
  for (const Scenario& cell : cells) {
    if (cell.group == 1) counts.push_back(cell.cpus);
  }
  return counts;
}

std::vector<double> phases_on_sim(Sweep sweep, const Side& side, const Quantity& metric) {
  sweep.cpus = {94};
  sweep.events = {64};
  const Run run = simulated_sweep(sweep);
  const RowIndex rows(run);
  std::vector<double> values;
  values.reserve(kPhases.size());
  for (const Phase phase : kPhases) {
    values.push_back(rows.value(rows.scenarios().front().key(side, phase, metric)).value_or(-1));
  }
  return values;
}

TEST(Sweep, HostDefaultIsPowersOfTwoAndAllWithFewerEventsOnLargerMachines) {
  EXPECT_THAT(cpu_counts_of(host_scenarios({}, 6, true)), testing::ElementsAre(1, 2, 4, 6));
  EXPECT_EQ(host_scenarios({}, 2, true).front().events, 640);
  EXPECT_EQ(host_scenarios({}, 2, true).back().group, 8);
  EXPECT_EQ(host_scenarios({}, 256, true).front().events, 8);
}

TEST(Sweep, SimulatorDefaultSpansOneTo4096AndHasATwinOfEachRealCell) {
  EXPECT_THAT(cpu_counts_of(sim_scenarios({}, host_scenarios({}, 2, true))),
              testing::ElementsAre(1, 2, 8, 32, 94, 512, 4096));
  EXPECT_THAT(cpu_counts_of(sim_scenarios({}, host_scenarios({}, 6, true))), testing::Contains(6));
}

TEST(Sweep, RepeatedValuesMakeOneCell) {
  const auto cells = sim_scenarios({.strategies = {"Naive", "naive"}, .cpus = {2, 2}}, {});
  ASSERT_EQ(cells.size(), 1);
  EXPECT_EQ(cells[0].sides.size(), 1);
}

TEST(Sweep, SizePastTheLimitIsRefused) {
  EXPECT_THROW(sim_scenarios({.cpus = {65536}, .events = {65536}}, {}), InputError);
  EXPECT_THROW(sim_scenarios({.cpus = {9}}, {}, 8), InputError);
}

TEST(Sweep, SimulatorPredictsAnIpiForEachRemoteOperation) {
  constexpr double kRemote = 93 * 64;
  EXPECT_THAT(phases_on_sim({}, {"naive"}, Quantity::kIpis),
              testing::ElementsAre(93, kRemote, kRemote, kRemote, kRemote, 93 + 4 * kRemote));
  EXPECT_THAT(phases_on_sim({}, {"affinity"}, Quantity::kIpis), testing::Each(0));
  EXPECT_EQ(phases_on_sim({.open_enabled = true}, {"naive"}, Quantity::kIpis)[0], kRemote);
  EXPECT_THAT(phases_on_sim({}, {"naive"}, Quantity::kTime), testing::Each(-1));
}

TEST(Sweep, GroupsOfEightNeedAnEighthOfTheReads) {
  EXPECT_EQ(phases_on_sim({.groups = {8}}, {"naive"}, {Quantity::kCall, "read"})[2], 94 * 64);
  EXPECT_EQ(phases_on_sim({.groups = {8}}, {"grouped"}, {Quantity::kCall, "read"})[2], 94 * 8);
}

TEST(Sweep, AdaptiveWorksFromAfarOnABusyCpu) {
  EXPECT_EQ(phases_on_sim({}, {"adaptive", true}, Quantity::kIpis)[4], 0);
  EXPECT_EQ(phases_on_sim({.loads = {Load::kBusy}}, {"adaptive", true}, Quantity::kIpis)[4],
            93 * 64);
}

}  // namespace
}  // namespace perfrig::harness
