#include "harness/system/files.h"
#include "suites/support/guests.h"
#include "suites/support/runs.h"

namespace perfrig::harness {
namespace {

Run machine_in(const std::string& shape, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "machine");
  arguments.insert(arguments.end(), {"--on", "guest", "--shape", shape, "--json", "-"});
  return run_of(run_perfrig(arguments));
}

TEST(MachineOnGuest, OddCachesAreEightAndValid) {
  SKIP_WITHOUT_GUEST();
  const harness::Run run = machine_in("odd-caches", {"verify"});
  EXPECT_EQ(run.machine.value().caches, 8);
  EXPECT_THAT(run.context.kernel, testing::StartsWith("6.12."));
  std::map<std::string, Result> results;
  for (const Check& check : run.checks) {
    EXPECT_EQ(check.on, Place::kGuest);
    results[check.name] = check.result;
  }
  for (const char* name : {"cache-symmetry", "cache-ids", "cache-across-packages", "page-faults"}) {
    EXPECT_EQ(results.at(name), Result::kPass) << name;
  }
}

TEST(MachineOnGuest, CaptureOfTwoDiesWithSmtReadsBack) {
  SKIP_WITHOUT_GUEST();
  const ScratchFolder scratch;
  machine_in("two-dies", {"capture", scratch / "guest.tar.gz"});
  const MachineSummary machine =
      run_of(run_perfrig({"machine", "show", scratch / "guest.tar.gz", "--json", "-"}))
          .machine.value();
  EXPECT_EQ(machine.cpus, 16);
  EXPECT_EQ(machine.cores, 8);
  EXPECT_EQ(machine.dies, 4);
  EXPECT_EQ(machine.packages, 2);
  EXPECT_EQ(machine.smt, true);
}

TEST(MachineOnGuest, NodeWithoutCpusCounts) {
  SKIP_WITHOUT_GUEST();
  const MachineSummary machine =
      machine_in("cpuless-node", {"show", "-a", "-C", "1"}).machine.value();
  EXPECT_EQ(machine.nodes, 2);
  EXPECT_EQ(machine.core_wide_for, "-a -C 1");
}

TEST(MachineOnGuest, MistakeFoundInsideKeepsItsStatusAndMessage) {
  SKIP_WITHOUT_GUEST();
  const Finished finished =
      run_perfrig({"machine", "show", "--on", "guest", "--shape", "offline-cpus", "-C", "4-15"});
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(
      finished.err,
      testing::HasSubstr("in the guest of 4 CPUs: -C '4-15' names no online CPU; those are 0-3"));
}

}  // namespace
}  // namespace perfrig::harness
