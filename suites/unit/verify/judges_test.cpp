#include "harness/check/machine/judges.h"

#include "harness/check/machine/hardware/hardware_judges.h"
#include "suites/support/support.h"

namespace perfrig::harness::machine_checks {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

TEST(JudgeAccess, SaysWhatEachLevelAllowsAndWarnsOfWhatThisUserLacks) {
  EXPECT_EQ(judge_access({-1, true, true, true}).result, Result::kPass);
  EXPECT_THAT(judge_access({0, true, true, true}).detail,
              HasSubstr("ordinary users count own tasks, the"));
  EXPECT_THAT(judge_access({1, true, true, false}).detail, HasSubstr("not whole CPUs"));
  EXPECT_THAT(judge_access({2, true, false, false}).detail,
              HasSubstr("can count only the user code"));
  EXPECT_THAT(judge_access({3}).detail, HasSubstr("can count nothing"));
  EXPECT_EQ(judge_access({}).result, Result::kWarn);
}

TEST(JudgePageFaults, AllowsAFewStraysAndNoMore) {
  EXPECT_EQ(judge_page_faults(2000, 2003).result, Result::kPass);
  for (const std::uint64_t faults : {0U, 4U, 1950U, 4000U}) {
    EXPECT_EQ(judge_page_faults(2000, faults).result, Result::kFail) << faults;
  }
}

TEST(JudgeCpuClocks, NamesTheCpusWhoseClockIsSlowOrFast) {
  const Judgement judgement =
      judge_cpu_clocks({{Cpu{0}, 100ms}, {Cpu{4}, 90ms}, {Cpu{5}, 110ms}}, 100ms, 101ms);
  EXPECT_EQ(judgement.result, Result::kFail);
  EXPECT_THAT(judgement.detail, HasSubstr("wrong on CPUs 4-5"));
}

TEST(JudgeCpuClocks, SlowReadsEarnNeitherAPassNorAFailure) {
  EXPECT_EQ(judge_cpu_clocks({{Cpu{0}, 100ms}}, 100ms, 101ms).result, Result::kPass);
  EXPECT_EQ(judge_cpu_clocks({{Cpu{0}, 150ms}}, 100ms, 200ms).result, Result::kSkip);
}

TEST(JudgeGroupRead, AMemberMustLieBetweenItsSingleReads) {
  EXPECT_EQ(judge_group_read({{"a", 1000, 1001, 1002}, {"b", 0, 0, 0}}).result, Result::kPass);
  EXPECT_EQ(judge_group_read({{"a", 1000, 0, 1002}}).result, Result::kFail);
  EXPECT_EQ(judge_group_read({{"b", 0, 1000, 0}}).result, Result::kFail);
  EXPECT_EQ(judge_group_read({{"b", 0, 0, 0}}).result, Result::kSkip);
}

TEST(JudgeIpis, FailsOnlyIfTheyRemainOnAQuietMachine) {
  EXPECT_EQ(judge_ipis({100, 100, 1, 0}).result, Result::kPass);
  EXPECT_EQ(judge_ipis({100, 100, 100, 0}).result, Result::kFail);
  EXPECT_EQ(judge_ipis({100, 200, 100, 90}).result, Result::kSkip);
  EXPECT_EQ(judge_ipis({100, 100, 30, 0}).result, Result::kSkip);
  EXPECT_EQ(judge_ipis({100, 0, 0, 0}).result, Result::kSkip);
}

TEST(JudgeNamespaceSleep, FailsASleepThatIgnoresTheOffsetButNotOneThatLoadDelays) {
  EXPECT_EQ(judge_namespace_sleep({1s, 1s, 30ms, 31ms}).result, Result::kPass);
  EXPECT_EQ(judge_namespace_sleep({1s, 1s, 30ms, 1030ms}).result, Result::kFail);
  EXPECT_EQ(judge_namespace_sleep({-1s, -1s, 30ms, 0ms}).result, Result::kFail);
  EXPECT_EQ(judge_namespace_sleep({1s, 1s, 30ms, 500ms}).result, Result::kSkip);
  EXPECT_EQ(judge_namespace_sleep({-1s, -1s, 30ms, 2s}).result, Result::kSkip);
  EXPECT_EQ(judge_namespace_sleep({1s, 0s, 30ms, 30ms}).result, Result::kSkip);
}

TEST(JudgeLoopCounts, LeavesOutTheCostOfSwitchingAndAllowsAThousandth) {
  const auto judged = [](std::uint64_t once, std::uint64_t twice) {
    return judge_loop_counts({"branches", 1'000'000, true, {{once, twice}}}).result;
  };
  EXPECT_EQ(judged(1'050'000, 2'050'900), Result::kPass);
  EXPECT_EQ(judged(1'050'000, 2'051'100), Result::kFail);
  EXPECT_EQ(judged(2'000'000, 1'000'000), Result::kFail);
  EXPECT_EQ(judged(395, 395), Result::kFail);
}

TEST(JudgeGroupCapacity, FailsADeadCounterAndWarnsOfAGroupThatNeverRuns) {
  EXPECT_EQ(judge_group_capacity({"cycles", 2, {1000, 1001}}).result, Result::kPass);
  EXPECT_EQ(judge_group_capacity({"cycles", 2, {1000, 3}}).result, Result::kFail);
  EXPECT_EQ(judge_group_capacity({"cycles", 2, {0, 0}}).result, Result::kFail);
  EXPECT_EQ(judge_group_capacity({"cycles", 3, {1000, 1000}}).result, Result::kWarn);
  EXPECT_EQ(judge_group_capacity({"cycles", 3, {}}).result, Result::kWarn);
}

TEST(JudgeMultiplexing, FailsWrongScalingAndStarvation) {
  constexpr std::uint64_t kLong = 400'000'000;
  const auto judged = [](const Reading& a, const Reading& b) {
    return judge_multiplexing(1000, {a, b}).result;
  };
  const Reading half{500, kLong, kLong / 2};
  EXPECT_EQ(judged(half, half), Result::kPass);
  EXPECT_EQ(judged({1000, kLong, kLong / 2}, {1000, kLong, kLong / 2}), Result::kFail);
  EXPECT_EQ(judged(half, {0, kLong, 0}), Result::kFail);
  EXPECT_EQ(judged(half, {0, 1000, 0}), Result::kSkip);
  EXPECT_EQ(judged(half, {420, kLong, kLong / 2}), Result::kSkip);
  EXPECT_EQ(judged({1000, kLong, kLong}, {1000, kLong, kLong}), Result::kSkip);
  EXPECT_EQ(judge_multiplexing(0, {half}).result, Result::kSkip);
}

}  // namespace
}  // namespace perfrig::harness::machine_checks
