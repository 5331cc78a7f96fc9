#include <filesystem>

#include "harness/results/run_file.h"
#include "harness/snapshots/capture.h"
#include "harness/snapshots/generator.h"
#include "harness/system/files.h"
#include "perfrig/support/file.h"
#include "perfrig/topology/cpu_files.h"
#include "suites/support/runs.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// Snapshots: a, b and c are alike; `offline` is sound and differs; `broken` contradicts itself.
class SmallFleet : public ::testing::Test {
 protected:
  SmallFleet() {
    MemorySysfs tree = generate_machine({.packages = 2, .cores = 2});
    tree.set("perfrig/kernel", "4.4.4-theirs");
    tree.set("perfrig/model_name", "Their CPU");
    for (const char* name : {"a", "b", "c"}) save_snapshot(tree, scratch / name);
    tree.set(kNodeFolder + "/node1/cpulist", "1-3");
    save_snapshot(tree, scratch / "broken");
    save_snapshot(generate_machine({.packages = 2, .cores = 2, .offline = CpuMap::of({3})}),
                  scratch / "offline");
    write_file(scratch / "junk", "junk");
  }

  Finished shell(const std::string& script) const {
    return run_command({.arguments = {"sh", "-c", "perfrig() { \"$PERFRIG\" \"$@\"; }; " + script},
                        .environment = {{"PERFRIG", perfrig_program()}},
                        .directory = scratch.path()});
  }

  void verify_into(const std::string& snapshot, const std::string& file) const {
    shell("perfrig machine verify " + snapshot + " --json " + file);
  }

  std::string content(const std::string& file) const {
    return read_file(scratch / file, kMebibyte);
  }

  // Each group's machines, between spaces.
  std::vector<std::string> groups_in(const std::string& file) const {
    const Fleet fleet = load_run(scratch / file).fleet.value();
    std::vector<std::string> groups;
    for (const FleetGroup& group : fleet.groups) {
      std::string& names = groups.emplace_back();
      for (const FleetMember& member : group.machines) names += " " + member.name;
      names.erase(0, 1);
    }
    return groups;
  }

  const ScratchFolder scratch;
};

TEST_F(SmallFleet, ASnapshotsRunFileDescribesThatMachineAndNeverTheReaders) {
  for (const char* command : {"show a", "verify a", "capture copy --from a"}) {
    const Context context =
        run_of(shell(std::string("perfrig machine ") + command + " --json -")).context;
    EXPECT_EQ(context.kernel, "4.4.4-theirs") << command;
    EXPECT_EQ(context.machine_key, "Their CPU, 4 CPUs") << command;
  }
  EXPECT_EQ(run_of(shell("perfrig machine show offline --json -")).context.kernel, "");
}

TEST_F(SmallFleet, DiffExitsWithOneOnlyForADifference) {
  EXPECT_EQ(shell("perfrig machine diff a b c").status, 0);
  const Finished differs = shell("perfrig machine diff a b offline c --out out");
  EXPECT_EQ(differs.status, 1);
  EXPECT_THAT(differs.out, AllOf(HasSubstr("CPU 3 is offline"), HasSubstr("Not compared")));
  EXPECT_THAT(groups_in("out/run.json"), ElementsAre("offline", "b c"));
  EXPECT_THAT(content("out/junit.xml"), HasSubstr(R"(tests="3" failures="1")"));
  const Finished redrawn = shell("perfrig report out/run.json");
  EXPECT_EQ(redrawn.status, 1);
  EXPECT_EQ(redrawn.out, differs.out);
}

TEST_F(SmallFleet, AnUnreadableSnapshotHidesNoOtherAndFailsTheRun) {
  for (const std::string command : {"verify", "diff a"}) {
    EXPECT_EQ(shell("perfrig machine " + command + " b junk absent c --out out").status, 2);
    EXPECT_THAT(groups_in("out/run.json"), ElementsAre("junk absent", "b c"));
    EXPECT_THAT(content("out/junit.xml"), HasSubstr(R"(failures="2")"));
    EXPECT_THAT(content("out/report.csv"), HasSubstr("\njunk,run-complete,junk,host,fail,"));
    EXPECT_EQ(shell("perfrig machine " + command + " junk broken").status, 1);
  }
  EXPECT_EQ(shell("perfrig machine diff junk a").status, 2);
}

TEST_F(SmallFleet, VerifyGivesOneMatrixWithTheOddOnesFirst) {
  const Finished verified = shell("perfrig machine verify a b offline c broken --out out");
  EXPECT_EQ(verified.status, 1);
  EXPECT_THAT(verified.out, AllOf(HasSubstr("Of 5 machines, 1 fails (broken)."),
                                  ContainsRegex("node-overlap +fail +pass +pass"),
                                  HasSubstr("CPU 3 is offline")));
  EXPECT_THAT(groups_in("out/run.json"), ElementsAre("broken", "offline", "a b c"));
  EXPECT_EQ(schema_errors(content("out/run.json")), "");
  EXPECT_EQ(shell("perfrig report out/run.json --html -").out, content("out/report.html"));
  EXPECT_EQ(shell("perfrig machine verify a offline").status, 0);
}

TEST_F(SmallFleet, NoReportOverwritesASnapshot) {
  EXPECT_EQ(shell("perfrig machine verify a b --json b").status, 2);
  EXPECT_EQ(shell("perfrig machine diff a b --html a").status, 2);
  EXPECT_EQ(content("a"), content("c"));
  EXPECT_EQ(content("b"), content("c"));
}

TEST_F(SmallFleet, ReportJoinsRunFilesIntoTheSameMatrix) {
  verify_into("a", "r/n1.json");
  verify_into("b", "r/n2/run.json");
  verify_into("broken", "r/n3.json");
  write_file(scratch / "r/n4.json", "{");
  const Finished joined = shell("perfrig report r/*.json r/*/run.json --out out");
  EXPECT_EQ(joined.status, 1);
  EXPECT_THAT(joined.out, ContainsRegex("node-overlap +fail +not run +pass"));
  EXPECT_THAT(groups_in("out/run.json"), ElementsAre("n3", "n4", "n1 n2"));
  EXPECT_EQ(shell("perfrig report out/run.json").status, 1);
  EXPECT_EQ(shell("perfrig report r/*.json --exit-zero").status, 2);
  EXPECT_EQ(shell("perfrig report r/n1.json r/n3.json --exit-zero").status, 0);
}

TEST_F(SmallFleet, AnExpectedMachineWithoutAFileIsMissingAndFailsTheRun) {
  verify_into("a", "r/n1.verify.json");
  verify_into("a", "r/n2/verify.json");
  const std::string report = "perfrig report r/*.json r/n2/* --out out --expect n1,n2";
  EXPECT_EQ(shell(report).status, 0);
  const Finished joined = shell(report + " --expect 'n10 n' r/n10.json --exit-zero");
  EXPECT_EQ(joined.status, 1);
  EXPECT_THAT(joined.out, HasSubstr("2 are missing (n10, n)"));
  EXPECT_THAT(groups_in("out/run.json"), ElementsAre("n10 n", "n1 n2"));
  EXPECT_THAT(content("out/junit.xml"), HasSubstr(R"(failures="2")"));
  EXPECT_EQ(shell("perfrig report out/run.json --exit-zero").status, 1);
  EXPECT_EQ(shell("perfrig report out/run.json r/n1.verify.json --exit-zero").status, 1);
  EXPECT_EQ(shell("perfrig report --expect n1").status, 1);
  EXPECT_EQ(shell("perfrig report").status, 2);
}

TEST_F(SmallFleet, MachinesWithFewerCountersOrNoneStandOutThoughNoCheckFails) {
  harness::Run run = run_of(shell("perfrig machine verify a --json -"));
  int node = 0;
  for (const int counters : {6, 6, 5, 0}) {
    run.machine->capabilities = {
        {.kind = Capability::Kind::kPmu,
         .state = counters > 0 ? Capability::State::kWorks : Capability::State::kAbsent,
         .remedy = "Turn it on.",
         .pmus = {{"cpu", "0-3", counters}}}};
    write_file(scratch / ("n" + std::to_string(++node) + ".json"), to_json(run));
  }
  const Finished joined = shell("perfrig report n?.json --out out");
  EXPECT_EQ(joined.status, 0);
  EXPECT_THAT(joined.out, AllOf(HasSubstr("but 1 has no hardware counters"),
                                HasSubstr("No hardware counters on n4. Turn it on."),
                                ContainsRegex("hardware counters +5 +absent +6")));
  EXPECT_EQ(schema_errors(content("out/run.json")), "");
}

TEST_F(SmallFleet, TheHeadlineNamesMachinesWhoseCountersWereNotChecked) {
  harness::Run run = run_of(shell("perfrig machine verify a --json -"));
  run.machine->capabilities = {
      {.kind = Capability::Kind::kPmu, .state = Capability::State::kUnknown}};
  for (const char* file : {"n1.json", "n2.json"}) write_file(scratch / file, to_json(run));
  EXPECT_THAT(shell("perfrig report n?.json").out, HasSubstr("counters were not checked"));
}

TEST_F(SmallFleet, AnotherCommandsRunFileDoesNotAnswerForAMachine) {
  verify_into("a", "n1.json");
  shell("perfrig machine show a --json n2.show.json");
  const std::string report = "perfrig report n*.json --expect n1,n2";
  const Finished joined = shell(report);
  EXPECT_EQ(joined.status, 1);
  EXPECT_THAT(joined.out, HasSubstr("1 is missing (n2)"));
  verify_into("a", "n2.json");
  EXPECT_EQ(shell(report).status, 0);
}

TEST_F(SmallFleet, WhatIsRequiredIsRequiredOfEverySnapshot) {
  const Finished verified = shell("perfrig machine verify a b --require page-faults");
  EXPECT_EQ(verified.status, 1);
  EXPECT_THAT(verified.out, HasSubstr("2 fail (a, b)"));
}

TEST_F(SmallFleet, ARunThatWasKilledIsUnfinished) {
  verify_into("a", "n1.json");
  write_file(scratch / "n2.json", to_json({{.unfinished = {{.detail = "it was killed"}}},
                                           {.date = "2026-03-04", .command = "machine verify"}}));
  const Finished joined = shell("perfrig report n1.json n2.json");
  EXPECT_EQ(joined.status, 3);
  EXPECT_THAT(joined.out, ContainsRegex("n2 +unfinished +it was killed"));
}

TEST_F(SmallFleet, NoEarlierRunFileStaysUnderAJointReportUnlessItIsAnInput) {
  shell("perfrig machine show a --json a.json; perfrig machine show b --json b.json");
  verify_into("broken", "out/run.json");
  const std::string stale = content("out/run.json");
  verify_into("a", "n1.json");
  EXPECT_EQ(shell("perfrig report n1.json out/run.json --out out").status, 1);
  EXPECT_EQ(shell("perfrig report n1.json out/run.json --json out/run.json").status, 2);
  EXPECT_EQ(content("out/run.json"), stale);
  EXPECT_EQ(shell("perfrig report a.json b.json --out out").status, 0);
  EXPECT_FALSE(std::filesystem::exists(scratch / "out/run.json"));
}

TEST_F(SmallFleet, AGlobDoesNotBringBackTheVerdictOfAnEarlierJoin) {
  verify_into("a", "r/n1.json");
  EXPECT_EQ(shell("perfrig report r/*.json --expect n1,n2 --out r").status, 1);
  verify_into("a", "r/n2.json");
  EXPECT_EQ(shell("perfrig report r/*.json --expect n1,n2 --out r").status, 0);
  EXPECT_THAT(groups_in("r/run.json"), ElementsAre("n1 n2"));
}

TEST_F(SmallFleet, NamesStayTextInThePage) {
  EXPECT_THAT(shell("cp broken '<script>'; perfrig machine verify a '<script>' --html -").out,
              AllOf(HasSubstr("&lt;script&gt;"), Not(HasSubstr("<script>"))));
}

TEST_F(SmallFleet, APublicDumpEqualsItsCaptureAndDiffersFromItsTwinByItsOfflineCpus) {
  SKIP_WITHOUT_TEST_DATA("machines");
  const std::string dump = *test_data("machines") + "/16em64t-4s2c2t";
  ASSERT_TRUE(
      run_perfrig({"machine", "capture", scratch / "copy", "--from", dump + ".tar.bz2"}).ok());
  const Fleet fleet = *run_of(run_perfrig({"machine", "diff", dump + ".tar.bz2", scratch / "copy",
                                           dump + "-offlines.tar.bz2", "--json", "-"}))
                           .fleet;
  ASSERT_EQ(fleet.groups.size(), 2);
  EXPECT_THAT(fleet.groups[0].differences, ElementsAre("CPUs 2,5,13-14 are offline"));
  EXPECT_THAT(fleet.groups[1].differences, ElementsAre());
  EXPECT_THAT(fleet.groups[1].not_compared, ElementsAre());
}

}  // namespace
}  // namespace perfrig::harness
