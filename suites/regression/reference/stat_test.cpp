// Bugs that lay between the library's parts, seen through `perfrig stat`.
#include <fmt/format.h>

#include <filesystem>
#include <thread>

#include "suites/support/simulated_stat.h"

namespace perfrig::harness {
namespace {

TEST(Ratios, UseEachCpusOwnCountsNotCpu0s) {
  SimulatedStat stat({.cores = 2});
  // The simulator's counts are in one proportion on every CPU, so a plain ratio would not differ.
  const std::string file = stat.scratch / "metric.json";
  write_file(file, R"([{"MetricName": "m", "MetricExpr": "cs * cs / faults"}])");
  const auto expected = [](int cpu) {
    const auto switches = SimulatedStat::count(PERF_COUNT_SW_CONTEXT_SWITCHES, cpu);
    const auto faults = SimulatedStat::count(PERF_COUNT_SW_PAGE_FAULTS, cpu);
    return fmt::format("{:.2f},",
                       static_cast<double>(switches * switches) / static_cast<double>(faults));
  };
  ASSERT_NE(expected(0), expected(1));
  EXPECT_THAT(stat.run("-aA -x, --timeout 1 --metric-only -M m --metrics-file " + file),
              testing::ElementsAre("cpu,m,", "CPU0," + expected(0), "CPU1," + expected(1)));
}

TEST(Workload, IsNotReleasedBeforeCountingHasStarted) {
  SimulatedStat stat({});
  const std::string mark = stat.scratch / "started";
  int enables = 0;
  stat.on_call = [&](const SimCall& call) {
    if (call.kind != SimCall::Kind::kEnable) return 0;
    ++enables;
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    EXPECT_FALSE(std::filesystem::exists(mark));
    return 0;
  };
  stat.run("-a -e cs touch " + mark);
  EXPECT_EQ(enables, 1);
  EXPECT_TRUE(std::filesystem::exists(mark));
}

}  // namespace
}  // namespace perfrig::harness
