#include <sys/prctl.h>
#include <unistd.h>

#include "harness/results/run_file.h"
#include "harness/system/files.h"
#include "perfrig/support/file.h"
#include "suites/support/runs.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::HasSubstr;

Finished compare_with_baseline(const std::string& path) {
  return run_perfrig({"compare", "--on", "sim", "--cpus", "2,94", "--events", "640", "--group",
                      "1,8", "--baseline", path});
}

TEST(Compare, SimulatorsCountsAreThoseOfTheCommittedBaseline) {
  const Finished done = compare_with_baseline(source_path("reports/baselines/sim.json"));
  EXPECT_EQ(done.status, 0) << done.out << done.err;
  EXPECT_THAT(done.out, HasSubstr("Nothing regressed"));
}

TEST(Compare, BaselineWithOneSyscallFewerFails) {
  const ScratchFolder scratch;
  harness::Run baseline = load_run(source_path("reports/baselines/sim.json"));
  baseline.measurements.front().value -= 1;
  write_file(scratch / "baseline.json", to_json(baseline));
  const Finished done = compare_with_baseline(scratch / "baseline.json");
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.out, HasSubstr("1 figure regressed"));
}

TEST(Compare, BaselineWithoutStrategiesIsRefused) {
  const ScratchFolder scratch;
  write_file(scratch / "empty.json", to_json({}));
  EXPECT_EQ(compare_with_baseline(scratch / "empty.json").status, 2);
}

TEST(Compare, ReportRedrawsEveryFormatFromTheRunFile) {
  const ScratchFolder scratch;
  const Finished first = run_perfrig({"compare", "--on", "sim", "--cpus", "1,2,4,8", "--events",
                                      "8", "--group", "1,4", "--verbose", "--out", scratch / "a"});
  const Finished again =
      run_perfrig({"report", scratch / "a/run.json", "--verbose", "--out", scratch / "b"});
  EXPECT_EQ(first.out, again.out);
  EXPECT_THAT(first.out, HasSubstr("Beside the published figures"));
  const std::string page = read_file(scratch / "a/report.html", kMebibyte);
  EXPECT_EQ(page, read_file(scratch / "b/report.html", kMebibyte));
  EXPECT_THAT(page, HasSubstr("<svg"));
  EXPECT_EQ(schema_errors(read_file(scratch / "a/run.json", 8 * kMebibyte)), "");
}

TEST(Compare, SnapshotGivesTheSimulatorItsCpus) {
  const harness::Run run =
      run_of(run_perfrig({"compare", "--machine", source_path("fixtures/machines/holes.snapshot"),
                          "--events", "4", "--json", "-"}));
  ASSERT_THAT(run.notes, testing::SizeIs(1));
  EXPECT_THAT(run.notes[0], HasSubstr("1-3,5-9,11"));
  EXPECT_FALSE(run.measurements.empty());
  for (const Measurement& row : run.measurements) EXPECT_EQ(row.key.cpus, 9);
}

TEST(Compare, BadUsageNamesItsCause) {
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"compare", "--strategies", "fast"}, "no strategy is named 'fast'"},
      {{"compare", "--cpus", "0"}, "--cpus"},
      {{"compare", "--on", "moon"}, "--on"},
      {{"compare", "--on", "sim", "--strace"}, "--strace is for --on host"},
      {{"compare", "--on", "host", "--machine", "x"}, "--machine is for --on sim"},
      {{"compare", "--on", "sim", "--break-even"}, "--break-even"},
      {{"compare", "--threshold", "5%"}, "--threshold is for a gate"}};
  for (const auto& [arguments, cause] : cases) {
    const Finished done = run_perfrig(arguments);
    EXPECT_EQ(done.status, 2) << cause;
    EXPECT_THAT(done.err, HasSubstr(cause));
  }
}

TEST(Compare, WithoutTheRightToCountTheDefaultSimulatesAndTheHostIsASkip) {
  if (try_read_file("/proc/sys/kernel/perf_event_paranoid").value_or("0") < "1") {
    GTEST_SKIP() << "perf_event_paranoid lets everyone count CPU-wide";
  }
  const auto without_rights = [](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(),
                     {perfrig_program(), "compare", "--cpus", "1", "--events", "4"});
    return run_command({.arguments = arguments, .before_exec = [] {
                          for (int right = 0; right < 64; ++right) ::prctl(PR_CAPBSET_DROP, right);
                        }});
  };
  const Finished by_default = without_rights({"--json", "-"});
  EXPECT_EQ(by_default.status, 0);
  const harness::Run run = run_of(by_default);
  EXPECT_THAT(run.notes, testing::Contains(HasSubstr("perf_event_paranoid is")));
  EXPECT_FALSE(run.measurements.empty());
  for (const Measurement& row : run.measurements) EXPECT_EQ(row.key.on, Place::kSim);
  const Finished on_host = without_rights({"--on", "host"});
  EXPECT_EQ(on_host.status, 77);
  EXPECT_THAT(on_host.err, HasSubstr("run as root"));
}

}  // namespace
}  // namespace perfrig::harness
