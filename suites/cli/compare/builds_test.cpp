// `compare --perf` in the simulator.
#include "suites/support/builds.h"

#include "perfrig/support/file.h"
#include "suites/support/skips.h"

namespace perfrig::harness {
namespace {

using testing::HasSubstr;

class BuildsOnSim : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_PERF("6.12");
    SKIP_WITHOUT_PERF("7.3");
    const Finished tried = compare({"--perf", old_perf}, "1", "1");
    if (tried.status == 77) skip_or_fail(tried.out + tried.err);
  }

  static Finished compare(std::vector<std::string> arguments, const std::string& cpus = "16",
                          const std::string& events = "8") {
    arguments.insert(arguments.begin(),
                     {"compare", "--on", "sim", "--cpus", cpus, "--events", events});
    return run_perfrig(arguments);
  }

  // The status of holding a wrapper against the perf that it wraps.
  int gate_on_wrapper(const std::string& first, const std::string& options, const char* gate) {
    const std::string wrapper = wrapped_perf(scratch / "wrapper", old_perf, first, options);
    return compare({"--perf", old_perf, "--perf", wrapper, "--gate", gate}).status;
  }

  const std::string old_perf = fetched_perf("6.12");
  const std::string new_perf = fetched_perf("7.3");
  const ScratchFolder scratch;
};

TEST_F(BuildsOnSim, NamesCloseAsWhatChangedForOneGroup) {
  const Finished done =
      compare({"--perf", old_perf, "--perf", new_perf, "--group", "64", "--out", scratch.path()},
              "2,94", "64");
  EXPECT_EQ(done.status, 0) << done.err;
  const std::string page = read_file(scratch / "report.html", kMebibyte);
  EXPECT_THAT(page, HasSubstr("from perf 6.12 to perf 7.3, close changed most: 0 to 5,952 IPIs"));
  EXPECT_THAT(page, HasSubstr("IPIs from open to close"));
  EXPECT_THAT(page, HasSubstr("Syscalls from open to close"));
  EXPECT_THAT(page, HasSubstr("Moves from CPU to CPU"));
  EXPECT_EQ(schema_errors(read_file(scratch / "run.json", kMebibyte)), "");
  EXPECT_EQ(run_perfrig({"report", scratch / "run.json", "--html", "-"}).out, page);
}

TEST_F(BuildsOnSim, GateFailsOnlyWhereTheNewBuildCostsMore) {
  const auto gate = [&](const char* group, const char* gates) {
    return compare({"--perf", old_perf, "--perf", new_perf, "--group", group, "--gate", gates});
  };
  EXPECT_EQ(gate("1", "syscalls,ipis").status, 0);
  EXPECT_EQ(gate("8", "syscalls:read").status, 0);
  EXPECT_EQ(gate("1", "time").status, 77);
  const Finished failed = gate("8", "ipis");
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.out, HasSubstr("perf 7.3 regressed"));
}

TEST_F(BuildsOnSim, GateTellsFixedCostFromGrowth) {
  EXPECT_EQ(gate_on_wrapper("\"$perf\" stat -e cs true 2>/dev/null", "", "syscalls"), 0);
  EXPECT_EQ(gate_on_wrapper("", "-e cs", "syscalls"), 1);
  EXPECT_EQ(gate_on_wrapper("cat /sys/devices/system/cpu/cpu*/topology/core_id", "", "syscalls"),
            1);
}

TEST_F(BuildsOnSim, ABuildThatNeverEnablesIsNoImprovement) {
  const Finished done = compare(
      {"--perf", old_perf, "--perf", old_perf + " -o /dev/null -D -1", "--gate", "syscalls"});
  EXPECT_EQ(done.status, 3);
  EXPECT_THAT(done.err, HasSubstr("enabled 0 of"));
}

TEST_F(BuildsOnSim, ABaselineOfAnotherMachineOrOfFewerBuildsIsNoPass) {
  const std::string stored = scratch / "stored.json";
  ASSERT_EQ(compare({"--perf", old_perf, "--json", stored}).status, 0);
  EXPECT_EQ(compare({"--perf", old_perf, "--baseline", stored}).status, 0);
  EXPECT_EQ(compare({"--perf", old_perf, "--perf", new_perf, "--baseline", stored}).status, 77);
  EXPECT_EQ(compare({"--perf", old_perf, "--machine", "zen4", "--baseline", stored}).status, 2);
}

TEST_F(BuildsOnSim, BuildsStandBesideStrategiesUnderNamesOfTheirOwn) {
  const std::string twin = wrapped_perf(scratch / "a twin", new_perf, "");
  const harness::Run run =
      run_of(compare({"--perf", new_perf, "--perf", twin, "--perf", new_perf + " --no-affinity",
                      "--strategies", "naive", "--json", "-"}));
  const RowIndex rows(run);
  ASSERT_EQ(rows.scenarios().size(), 1);
  const Scenario& scenario = rows.scenarios().front();
  ASSERT_EQ(scenario.sides.size(), 4);
  EXPECT_THAT(scenario.sides[1].subject, HasSubstr(new_perf));
  EXPECT_THAT(scenario.sides[2].subject, HasSubstr(twin));
  for (const char* subject : {"naive", "perf 7.3 --no-affinity"}) {
    EXPECT_EQ(rows.value(scenario.key({subject}, Phase::kClose, Quantity::kIpis)), 15 * 8);
  }
}

TEST_F(BuildsOnSim, CountsOnPartOfABuiltInMachine) {
  const harness::Run run =
      run_of(compare({"--perf", new_perf, "--machine", "zen4", "--json", "-"}, "3"));
  EXPECT_EQ(calls_by_phase(run, "perf 7.3", Place::kSim, 1).at("read syscalls:read"), 3 * 8);
}

TEST_F(BuildsOnSim, BaselineAndHistoryFollowABuild) {
  const std::string stored = scratch / "run.json";
  ASSERT_EQ(compare({"--perf", old_perf, "--group", "8", "--json", stored}).status, 0);
  EXPECT_EQ(compare({"--perf", old_perf, "--group", "8", "--baseline", stored}).status, 0);
  const Finished upgraded = compare({"--perf", new_perf, "--group", "8", "--baseline", stored});
  EXPECT_EQ(upgraded.status, 1);
  EXPECT_THAT(upgraded.out, HasSubstr("perf 7.3 close ipis"));

  ASSERT_EQ(run_perfrig({"track", "add", stored, "--db", scratch / "history.db"}).status, 0);
  EXPECT_THAT(run_perfrig({"track", "export", "--db", scratch / "history.db"}).out,
              HasSubstr("perf 6.12 close ipis on sim, cpus 16, events 8, group 8, idle"));
}

TEST_F(BuildsOnSim, ABuildThatDoesNotCountIsNeverCheap) {
  const auto ending = [&](const std::string& perf) { return compare({"--perf", perf}).status; };
  EXPECT_EQ(ending(wrapped_perf(scratch / "idle", old_perf, "exit 0")), 3);
  EXPECT_EQ(ending(wrapped_perf(scratch / "crash", old_perf, "kill -SEGV $$")), 3);
  EXPECT_EQ(ending(old_perf + " -C 0"), 3);
  EXPECT_EQ(ending(old_perf + " --no-affinity"), 2);
  EXPECT_EQ(ending(old_perf + " stat -a"), 2);
  EXPECT_EQ(ending(scratch / "absent"), 2);
  EXPECT_EQ(compare({"--perf", old_perf}, "4096", "640").status, 2);
  EXPECT_EQ(compare({"--perf", old_perf, "--gate", "syscalls"}).status, 77);
}

}  // namespace
}  // namespace perfrig::harness
