// The whole list, on real subjects and on broken ones.
#include "harness/check/perf/catalogue.h"
#include "harness/check/perf/generated/recipes.h"
#include "suites/support/perf_checks.h"

namespace perfrig::harness {
namespace {

using testing::HasSubstr;

// Through the wrapper with no defect planted, which shows that the wrapper adds none of its own.
// The list of known failures has those that came to the stable series after the baseline.
TEST(CheckSubjects, DebiansPerfHasNoFailureBeyondTheBaseline) {
  SKIP_WITHOUT_PROGRAM("perf");
  const std::string version = run_command({.arguments = {"perf", "version"}}).out;
  if (!version.starts_with("perf version 6.1."))
    GTEST_SKIP() << "the baseline is not for " << version;
  const CheckBench bench;
  const Finished finished =
      bench.check({"--perf", bench.planted("none"), "--json", "-", "--baseline",
                   source_path("reports/baselines/perf-6.1.json"), "--known", "upstream"});
  const harness::Run run = run_of(finished);
  EXPECT_EQ(schema_errors(finished.out), "");
  EXPECT_EQ(run.checks.size(), conformance::select_checks({}, false, false).size());
  for (const Check& check : run.checks) {
    EXPECT_TRUE(check.result != Result::kFail || check.known) << check.name << ": " << check.detail;
    EXPECT_TRUE(check.baseline.has_value()) << check.name << " is not in the baseline";
  }
  account_for_skips(run);
  if (!IsSkipped()) {
    EXPECT_EQ(finished.status, 0);
  }
}

TEST(CheckSubjects, PerfrigStatPassesEveryCheckOfStat) {
  harness::Run run = CheckBench().run({"--self", "--generate", "9", "--seed", "2"});
  const auto exit = std::ranges::find(run.checks, "generated-exit", &Check::name);
  if (exit->result == Result::kPass) {
    const std::size_t cases = generated::default_recipes({.self = true}).size() + 9;
    EXPECT_THAT(exit->detail, HasSubstr("(" + std::to_string(cases) + " cases)"));
  }
  EXPECT_EQ(run.checks.size(), conformance::select_checks({}, true, false).size());
  for (const Check& check : run.checks) {
    EXPECT_NE(check.result, Result::kFail) << check.name << ": " << check.detail;
    EXPECT_NE(check.cause, Check::Cause::kMissingFeature) << check.name;
  }
  std::erase_if(run.checks, [](const Check& check) {
    return check.detail.starts_with("perfrig stat does not have");
  });
  account_for_skips(run);
}

TEST(CheckSubjects, SingleGeneratedCasesRunAloneAndEarnNoOtherPass) {
  const harness::Run run = CheckBench().run({"--self", "--only", "generated-*", "--cases", "1,2"});
  const auto exit = std::ranges::find(run.checks, "generated-exit", &Check::name);
  ASSERT_NE(exit, run.checks.end());
  if (exit->result == Result::kSkip) return skip_or_fail(exit->detail);
  EXPECT_THAT(exit->detail, HasSubstr("(2 cases)"));
  EXPECT_EQ(results_of(run).at("generated-features"), "skip");
  EXPECT_EQ(CheckBench().check({"--self", "--only", "generated-*", "--cases", "99999"}).status, 2);
}

class BrokenSubject : public testing::TestWithParam<const char*> {};

TEST_P(BrokenSubject, PassesNothingAndEveryCheckStillRuns) {
  const CheckBench bench;
  const Finished finished =
      bench.check({"--perf", bench.script("perf", GetParam()), "--json", "-"});
  const harness::Run run = run_of(finished);
  EXPECT_EQ(run.checks.size(), conformance::select_checks({}, false, false).size());
  for (const Check& check : run.checks) {
    EXPECT_NE(check.result, Result::kPass) << check.name;
    EXPECT_NE(check.cause, Check::Cause::kMissingFeature) << check.name;
  }
  SKIP_WITHOUT_CPU_WIDE(1);
  EXPECT_EQ(finished.status, 1);
}

INSTANTIATE_TEST_SUITE_P(
    Check, BrokenSubject,
    testing::Values("exit 0", "echo nosuch: No such file >&2; exit 1", "kill -SEGV $$",
                    R"(printf '\377\033[2J<{,,nan,,cpu-clock\n,\n' | tee /dev/stderr)",
                    // The same believable answer, whatever the question.
                    "printf '50,,page-faults,9,100.00,,\\n1,msec,task-clock,9,100.00,,\\n' >&2"));

TEST(CheckSubjects, AHangFailsItsCheckAndTheNextStillPasses) {
  SKIP_WITHOUT_PROGRAM("perf");
  SKIP_WITHOUT_CPU_WIDE(1);
  const CheckBench bench;
  const std::string perf =
      bench.script("hangs", "case $* in *--no-inherit*) echo $$ >" + bench.folder / "pid" +
                                "; exec sleep 100 ;; esac; exec perf \"$@\"");
  const harness::Run run =
      bench.run({"--perf", perf, "--only", "inherit-children,unknown-event", "--timeout", "3"});
  EXPECT_THAT(run.checks.at(0).detail, HasSubstr("a hang: killed after 3 s"));
  EXPECT_EQ(run.checks.at(1).result, Result::kPass);
  EXPECT_NE(run_command(
                {.arguments = {"sh", "-c", "kill -0 $(cat pid)"}, .directory = bench.folder.path()})
                .status,
            0);
}

TEST(CheckSubjects, AFloodOfOutputFails) {
  SKIP_WITHOUT_CPU_WIDE(1);
  const CheckBench bench;
  const std::string perf = bench.script("floods", "yes | head -c 9000000 >&2");
  EXPECT_THAT(bench.run({"--perf", perf, "--only", "repeat-mean"}).checks.at(0).detail,
              HasSubstr("more than 8 MiB"));
}

TEST(CheckSubjects, WhatABuildSaysItLacksIsASkip) {
  SKIP_WITHOUT_CPU_WIDE(2);
  const CheckBench bench;
  const std::string perf = bench.script("minimal", R"(case $* in
  version*) printf 'perf version 5.4.0\n  libslang: [ OFF ]\n libunwind: [ OFF ]\n libdw-dwarf-unwind: [ OFF ]\n' ;;
  sched*) echo "perf: 'sched' is not a perf-command." >&2; exit 1 ;;
  *-j*) echo "  Error: unknown switch \`j'" >&2; exit 129 ;;
esac)");
  const Finished finished =
      bench.check({"--perf", perf, "--json", "-", "--only",
                   "json-counts,timehist-cpu,dwarf-inlines,report-switch-data"});
  EXPECT_EQ(finished.status, 77);
  const harness::Run run = run_of(finished);
  EXPECT_EQ(run.checks.size(), 4);
  for (const Check& check : run.checks) {
    EXPECT_EQ(check.subject, "perf 5.4");
    EXPECT_EQ(check.cause, Check::Cause::kMissingFeature) << check.name;
    EXPECT_THAT(check.detail, testing::StartsWith("this build has no ")) << check.name;
  }
}

}  // namespace
}  // namespace perfrig::harness
