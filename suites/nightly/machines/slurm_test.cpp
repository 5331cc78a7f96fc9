// The Slurm templates against Debian's Slurm, on the cluster that with-slurm describes.
#include <unistd.h>

#include <algorithm>
#include <map>

#include "harness/results/exit_status.h"
#include "harness/snapshots/capture.h"
#include "harness/snapshots/generator.h"
#include "harness/snapshots/machine.h"
#include "harness/system/files.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"
#include "suites/support/runs.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class SlurmCluster : public testing::Test {
 protected:
  void SetUp() override {
    if (::geteuid() != 0) GTEST_SKIP() << "slurmd needs root";
    SKIP_WITHOUT_PROGRAM("unshare");
    SKIP_WITHOUT_PROGRAM("busybox");
    if (const Finished tried = run_command({.arguments = isolated({"true"})}); !tried.ok()) {
      GTEST_SKIP() << "cannot make the cluster's namespaces: " << tried.err;
    }
    const Finished fetched = run_command(
        {.arguments = {source_path("scripts/fetch-slurm")}, .limit = std::chrono::minutes(10)});
    if (!fetched.ok()) GTEST_SKIP() << fetched.err;
    slurm_ = trim(fetched.out);

    MemorySysfs tree = generate_machine({.packages = 2, .cores = 2});
    for (const char* node : {"n1/", "n2/"}) save_snapshot(tree, folder / node);
    tree.set(kNodeFolder + "/node1/cpulist", "1-3");
    save_snapshot(tree, folder / "n3/");
  }

  // Runs a shell script in `folder`, while a new cluster is up. $FLEET is perfrig-fleet.
  Finished on_cluster(const std::string& script, int wait_seconds = 600) const {
    return run_command({.arguments = isolated({source_path("suites/nightly/machines/with-slurm"),
                                               slurm_, folder.path(), "bash", "-c", script}),
                        .environment = {{"PERFRIG", perfrig_program()},
                                        {"PERFRIG_WAIT", std::to_string(wait_seconds)},
                                        {"FLEET", source_path("ci/templates/perfrig-fleet")}},
                        .limit = std::chrono::minutes(15)});
  }

  std::string text_in(const std::string& file) const {
    return read_file(folder / file, 16 * kMebibyte);
  }

  harness::Run fleet_in(const std::string& results) const {
    return run_of({.out = text_in(results + "/fleet.json")});
  }

  ScratchFolder folder;

 private:
  static std::vector<std::string> isolated(std::vector<std::string> command) {
    command.insert(command.begin(), {"unshare", "--net", "--pid", "--uts", "--fork", "--kill-child",
                                     "--mount-proc"});
    return command;
  }

  std::string slurm_;
};

std::vector<std::string> nodes_that_are(const Run& run, FleetGroup::State state) {
  std::vector<std::string> names;
  for (const FleetGroup& group : run.fleet.value().groups) {
    if (group.state != state) continue;
    for (const FleetMember& machine : group.machines) names.push_back(machine.name);
  }
  std::ranges::sort(names);
  return names;
}

std::map<std::string, Result> results_by_node(const Run& run, const std::string& name) {
  std::map<std::string, Result> results;
  for (const Check& check : run.checks) {
    if (check.name == name) results[check.subject] = check.result;
  }
  return results;
}

// n4 is down, n5 hangs, and Slurm has never heard of n9.
TEST_F(SlurmCluster, EachNodeGivesItsOwnVerdictOrIsMissing) {
  const Finished done = on_cluster(R"("$FLEET" 'a folder' 'n[1-5,9]'; status=$?
                                      squeue --noheader --states pending,running >queue
                                      exit $status)",
                                   60);
  ASSERT_EQ(done.status, kExitFailed) << done.err;
  const harness::Run run = fleet_in("a folder");
  EXPECT_THAT(nodes_that_are(run, FleetGroup::State::kMissing), ElementsAre("n4", "n5", "n9"));
  EXPECT_THAT(nodes_that_are(run, FleetGroup::State::kComplete), ElementsAre("n1", "n2", "n3"));
  const std::map<std::string, Result> overlaps{
      {"n1", Result::kPass}, {"n2", Result::kPass}, {"n3", Result::kFail}};
  EXPECT_EQ(results_by_node(run, "node-overlap"), overlaps);
  EXPECT_EQ(results_by_node(run, "page-faults").at("n2"), Result::kPass);
  EXPECT_THAT(done.out, HasSubstr("missing"));
  EXPECT_THAT(done.err, testing::AllOf(HasSubstr("n4: still PENDING"), HasSubstr("n9: Slurm")));
  EXPECT_THAT(text_in("queue"), IsEmpty());

  const auto second_node = [&](const std::string& node) {
    return open_machine(folder / ("a folder/nodes/" + node + ".snapshot")).topology.nodes[1].cpus;
  };
  EXPECT_EQ(second_node("n1"), CpuMap::of({2, 3}));
  EXPECT_EQ(second_node("n3"), CpuMap::of({1, 2, 3}));
}

TEST_F(SlurmCluster, NodesThatAllAnswerAreNotWaitedForAndOldResultsAreRefused) {
  const Finished done = on_cluster(R"("$FLEET" today n1,n2; echo $? >first; "$FLEET" today n1,n4)");
  EXPECT_EQ(done.status, kExitBadInput) << done.err;
  EXPECT_THAT(done.err, HasSubstr("does not exist yet"));
  EXPECT_LT(done.wall, std::chrono::seconds(600));
  const harness::Run run = fleet_in("today");
  EXPECT_THAT(nodes_that_are(run, FleetGroup::State::kComplete), ElementsAre("n1", "n2"));
  EXPECT_THAT(nodes_that_are(run, FleetGroup::State::kMissing), IsEmpty());
  // The workloads' verdicts are this machine's affair.
  EXPECT_EQ(trim(text_in("first")), std::to_string(exit_status(run)));
}

TEST_F(SlurmCluster, AJobThatEndsWithoutResultsIsMissingAndItsLogSaysWhy) {
  const Finished done = on_cluster(R"("$FLEET" today n1 --no-such-option)");
  ASSERT_EQ(done.status, kExitFailed) << done.err;
  EXPECT_THAT(nodes_that_are(fleet_in("today"), FleetGroup::State::kMissing), ElementsAre("n1"));
  EXPECT_THAT(done.err, HasSubstr("today/nodes/n1.log"));
  EXPECT_THAT(text_in("today/nodes/n1.log"), HasSubstr("--no-such-option"));
}

TEST_F(SlurmCluster, EndingTheScriptCancelsItsJobs) {
  const Finished done = on_cluster(R"(waiting() { squeue --noheader --states pending; }
                                      "$FLEET" today n4 &
                                      until waiting | grep -q .; do sleep 0.2; done
                                      kill $!; wait $!
                                      waiting >queue)");
  ASSERT_TRUE(done.ok()) << done.err;
  EXPECT_THAT(text_in("queue"), IsEmpty());
}

}  // namespace
}  // namespace perfrig::harness
