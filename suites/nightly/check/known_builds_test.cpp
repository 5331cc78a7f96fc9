// The builds whose defects are known give exactly their baselines' results, five times over.
#include "suites/support/perf_checks.h"

namespace perfrig::harness {
namespace {

class KnownBuild : public testing::TestWithParam<std::string> {};

TEST_P(KnownBuild, GivesItsBaselinesResultsFiveTimesInARow) {
  SKIP_WITHOUT_CPU_WIDE(2);
  const Finished fetched =
      run_command({.arguments = {source_path("scripts/fetch-perf"), GetParam()},
                   .limit = std::chrono::minutes(40)});
  if (!fetched.ok()) GTEST_SKIP() << fetched.err;
  const std::string perf = fetched.out.substr(0, fetched.out.find('\n'));
  const harness::Run baseline =
      load_run(source_path("reports/baselines/perf-" + GetParam() + ".json"));
  for (int turn = 0; turn < 5; ++turn) {
    const harness::Run run = CheckBench().run({"--perf", perf});
    const std::map<std::string, std::string> right = results_of(baseline);
    EXPECT_THAT(run.checks, testing::Not(testing::IsEmpty()));
    for (const Check& check : run.checks) {
      // What this machine lacks says nothing of the build.
      if (check.result == Result::kSkip && !check.cause) {
        skip_or_fail(check.name + ": " + check.detail);
        continue;
      }
      EXPECT_EQ(name(check.result), right.at(check.name)) << check.name << ": " << check.detail;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Check, KnownBuild, testing::Values("6.1", "6.3", "6.12", "7.3"));

}  // namespace
}  // namespace perfrig::harness
