// How often `compare --before --after` is right about a real command of 10 ms, with its
// defaults. It needs a quiet machine. PERFRIG_CAMPAIGN_TRIALS replaces the 100 trials of each test.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "harness/compare/probes/spinner.h"
#include "harness/compare/probes/strace.h"
#include "harness/statistics/robust.h"
#include "perfrig/kernel/kernel.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"
#include "suites/support/figures.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

// A loop that makes no syscall, and then one write for each echo.
std::vector<std::string> counting_shell(double turns, const char* ending = "echo") {
  return {"sh", "-c",
          fmt::format("i=0; while [ $i -lt {:.0f} ]; do i=$((i+1)); done; {}", turns, ending)};
}

double turns_in_ten_milliseconds() {
  double turns = 5000;
  for (int round = 0; round < 3; ++round) {
    std::vector<double> times(9);
    for (double& time : times) {
      time = static_cast<double>(run_command({.arguments = counting_shell(turns)}).wall.count());
    }
    turns *= 10e6 / median(times);
  }
  return turns;
}

class CommandCampaign : public testing::Test {
 protected:
  void SetUp() override {
    if (const auto why = why_no_strace()) GTEST_SKIP() << *why;
    const char* asked = std::getenv("PERFRIG_CAMPAIGN_TRIALS");
    trials_ = asked == nullptr ? 100 : parse_number<int>(asked).value_or(0);
    ASSERT_GT(trials_, 0);
    turns_ = turns_in_ten_milliseconds();
  }

  void compare_with(const std::vector<std::string>& after,
                    const std::vector<std::string>& options = {}) {
    std::map<int, int> statuses;
    std::vector<double> seconds;
    for (int trial = 1; trial <= trials_; ++trial) {
      std::vector<std::string> arguments{"compare",
                                         "--before",
                                         shell_words(counting_shell(turns_)),
                                         "--after",
                                         shell_words(after),
                                         "--seed",
                                         std::to_string(trial)};
      append(arguments, options);
      const Finished finished = run_perfrig(arguments);
      ASSERT_THAT(finished.status, testing::AnyOf(0, 1, 77)) << finished.err;
      ++statuses[finished.status];
      seconds.push_back(std::chrono::duration<double>(finished.wall).count());
    }
    regressed_percent_ = 100.0 * statuses[1] / trials_;
    inconclusive_percent_ = 100.0 * statuses[77] / trials_;
    publish_figure("regressed, percent of trials, host", regressed_percent_);
    publish_figure("inconclusive, percent of trials, host", inconclusive_percent_);
    publish_figure("median seconds a comparison, host", median(seconds));
    fmt::print(
        "{} trials: {} passed, {} regressed, {} inconclusive; median {:.2f} s, longest {:.2f} s\n",
        trials_, statuses[0], statuses[1], statuses[77], median(seconds),
        std::ranges::max(seconds));
  }

  int trials_ = 0;
  double turns_ = 0;
  double regressed_percent_ = 0;
  double inconclusive_percent_ = 0;
};

TEST_F(CommandCampaign, EqualCommandsPassWhenIdle) {
  compare_with(counting_shell(turns_));
  EXPECT_LE(regressed_percent_, 3);
  EXPECT_LE(inconclusive_percent_, 10);
}

TEST_F(CommandCampaign, EqualCommandsDoNotRegressBesideASpinner) {
  CpuMap allowed;
  linux_kernel().get_affinity(allowed);
  const Spinner spinner(CpuMap({allowed.back()}), std::chrono::hours(1));
  compare_with(counting_shell(turns_));
  EXPECT_TRUE(spinner.spinning());
  EXPECT_LE(regressed_percent_, 3);
}

TEST_F(CommandCampaign, TenPercentMoreWorkIsCaught) {
  compare_with(counting_shell(1.1 * turns_));
  EXPECT_GE(regressed_percent_, 95);
}

TEST_F(CommandCampaign, OneExtraSyscallIsAlwaysCaught) {
  // No other gate may take the credit.
  compare_with(counting_shell(turns_, "echo; echo"), {"--gate", "syscalls"});
  EXPECT_EQ(regressed_percent_, 100);
}

}  // namespace
}  // namespace perfrig::harness
