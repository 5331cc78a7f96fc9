#include <algorithm>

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
using ::testing::HasSubstr;
using ::testing::Not;

std::string machine_fixture(const std::string& name) {
  return source_path("fixtures/machines/" + name + ".snapshot");
}

Run run_machine(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "machine");
  arguments.insert(arguments.end(), {"--json", "-"});
  return run_of(run_perfrig(arguments));
}

std::string machine_json(const Run& run) { return to_json({{.machine = run.machine}}); }

TEST(MachineShow, PrintsTheTopology) {
  const Finished shown = run_perfrig({"machine", "show", machine_fixture("hybrid")});
  EXPECT_EQ(shown.status, 0) << shown.err;
  EXPECT_THAT(shown.out, AllOf(HasSubstr("8 online CPUs, 6 cores, 1 package"),
                               HasSubstr("cpu_core {0-3} cpu_atom {4-7}"),
                               ContainsRegex("L2, 1.25 MiB +2"), ContainsRegex("L2, 2 MiB +1")));
  EXPECT_THAT(run_perfrig({"machine", "show", machine_fixture("smt8")}).out,
              ContainsRegex("dies +unknown"));
}

TEST(MachineShow, GivesCoreWideForTheOptions) {
  const std::string machine = machine_fixture("sandy-bridge");
  EXPECT_EQ(run_machine({"show", machine}).machine->core_wide, false);
  EXPECT_EQ(run_machine({"show", machine, "-a"}).machine->core_wide, true);
  EXPECT_EQ(run_machine({"show", "-a", "-C", "0", machine}).machine->core_wide, false);
  EXPECT_EQ(run_machine({"show", machine, "-aC8,0"}).machine->core_wide, true);
  EXPECT_EQ(run_machine({"show", machine, "-C", "0,8"}).machine->core_wide, false);
}

TEST(MachineShow, RefusesAListThatCouldNotBeCounted) {
  for (const char* list : {"12", "1,99", "0", "", "1-", "x"}) {
    EXPECT_EQ(run_perfrig({"machine", "show", machine_fixture("holes"), "-a", "-C", list}).status,
              2)
        << list;
  }
  EXPECT_THAT(run_machine({"show", machine_fixture("holes"), "-aC0-1"}).notes,
              ::testing::Contains(HasSubstr("offline CPUs: 0")));
}

TEST(MachineShow, AnEmptyPathIsNotThisMachine) {
  EXPECT_EQ(run_perfrig({"machine", "show", ""}).status, 2);
}

TEST(MachineShow, DrawsEachUnitInsideTheSmallestThatHoldsIt) {
  const std::string page =
      run_perfrig({"machine", "show", machine_fixture("hybrid"), "--html", "-"}).out;
  std::string path;
  std::vector<std::string> paths;
  for (std::size_t at = page.find("<figure"); at < page.find("</figure>"); ++at) {
    const std::string_view rest = std::string_view(page).substr(at);
    constexpr std::string_view kBox = "<div class=\"box ";
    if (rest.starts_with("<div")) path += "/";
    if (rest.starts_with(kBox)) paths.push_back(path += rest.substr(kBox.size(), 4));
    if (rest.starts_with("</div>")) path.resize(path.rfind('/'));
  }
  EXPECT_EQ(std::ranges::count(paths, "//pack//node//clus//core"), 6);
  EXPECT_THAT(page, HasSubstr("L3 12 MiB"));
}

TEST(MachineShow, ASnapshotsTextStaysTextInThePage) {
  const ScratchFolder scratch;
  MemorySysfs tree = generate_machine({});
  tree.set(kPmuFolder + "/<script>/type", "4");
  tree.set(kPmuFolder + "/<script>/cpus", "0");
  save_snapshot(tree, scratch / "m");
  EXPECT_THAT(run_perfrig({"machine", "show", scratch / "m", "--html", "-"}).out,
              AllOf(HasSubstr("&lt;script&gt;"), Not(HasSubstr("<script>"))));
}

TEST(MachineShow, ItsRunFileFitsTheSchemaAndRedrawsTheSamePage) {
  const ScratchFolder scratch;
  const Finished shown = run_perfrig({"machine", "show", machine_fixture("smt8"), "-a", "--json",
                                      scratch / "run.json", "--html", "-"});
  EXPECT_EQ(schema_errors(read_file(scratch / "run.json", kMebibyte)), "");
  EXPECT_EQ(run_perfrig({"report", scratch / "run.json", "--html", "-"}).out, shown.out);
}

TEST(MachineCapture, ShowingTheCaptureEqualsShowingTheMachine) {
  const ScratchFolder scratch;
  const std::string live = machine_json(run_machine({"show", "-a"}));
  for (const char* name : {"text", "archive.tar.xz", "folder/"}) {
    ASSERT_EQ(run_perfrig({"machine", "capture", scratch / name}).status, 0);
    EXPECT_EQ(machine_json(run_machine({"show", "-a", scratch / name})), live) << name;
  }
}

TEST(MachineCapture, PipesIntoShow) {
  const Finished captured =
      run_perfrig({"machine", "capture", "-", "--from", machine_fixture("holes")});
  const harness::Run run =
      run_of(run_command({.arguments = {perfrig_program(), "machine", "show", "-", "--json", "-"},
                          .input = captured.out}));
  EXPECT_EQ(machine_json(run), machine_json(run_machine({"show", machine_fixture("holes")})));
}

TEST(MachineGenerate, WritesTheShapeAskedFor) {
  const ScratchFolder scratch;
  ASSERT_EQ(run_perfrig({"machine", "generate", scratch / "m", "--packages", "2", "--dies", "3",
                         "--cores", "5", "--threads", "2", "--offline", "0,30", "--masks"})
                .status,
            0);
  const MachineSummary machine = *run_machine({"show", scratch / "m"}).machine;
  EXPECT_EQ(machine.cpus, 58);
  EXPECT_EQ(machine.cores, 29);
  EXPECT_EQ(machine.dies, 6);
}

TEST(MachineVerify, WarningsExitWithZeroAndASnapshotsLiveChecksAreSkips) {
  const Finished verified =
      run_perfrig({"machine", "verify", machine_fixture("odd-guest"), "--json", "-"});
  EXPECT_EQ(verified.status, 0);
  const std::vector<Check> checks = run_of(verified).checks;
  EXPECT_EQ(std::ranges::count(checks, Result::kWarn, &Check::result), 2);
  EXPECT_EQ(std::ranges::find(checks, "page-faults", &Check::name)->result, Result::kSkip);
}

TEST(MachineVerify, AContradictionInSysfsPathExitsWithOneAndNamesTheFiles) {
  const ScratchFolder scratch;
  MemorySysfs tree = generate_machine({.packages = 2});
  tree.set(kNodeFolder + "/node1/cpulist", "0-1");
  save_snapshot(tree, scratch.path());
  const Finished verified = run_command({.arguments = {perfrig_program(), "machine", "verify"},
                                         .environment = {{"SYSFS_PATH", scratch / "sys"}}});
  EXPECT_EQ(verified.status, 1);
  EXPECT_THAT(verified.out, AllOf(HasSubstr("node0/cpulist"), HasSubstr("node1/cpulist")));
  EXPECT_THAT(run_machine({"show", scratch.path()}).notes,
              testing::Contains(HasSubstr("`machine verify` fails node-overlap")));
}

TEST(MachineVerify, TellsTheBuggyPublicDumpFromItsSoundTwin) {
  SKIP_WITHOUT_TEST_DATA("machines");
  for (const auto& [name, status] :
       {std::pair("8em64t-2s2ca2c-buggynuma", 1), {"8em64t-2s2ca2c", 0}}) {
    const std::string dump = *test_data("machines") + "/" + name + ".tar.bz2";
    EXPECT_EQ(run_perfrig({"machine", "verify", dump}).status, status) << name;
  }
}

TEST(MachineVerify, ARequirementThatASnapshotCannotMeetFailsAndAnUnknownOneIsRefused) {
  const auto requiring = [](const std::string& names) {
    return run_perfrig({"machine", "verify", "--require", names, "zen4"}).status;
  };
  EXPECT_EQ(requiring("cpu-lists"), 0);
  EXPECT_EQ(requiring("cpu-lists,page-faults"), 1);
  EXPECT_EQ(requiring("pmu"), 1);
  EXPECT_EQ(requiring("pmus"), 2);
}

TEST(MachineVerify, RequiresAPmuExactlyWhenItSaysThatOneWorks) {
  const Finished verified = run_perfrig({"machine", "verify", "--require", "pmu", "--json", "-"});
  const harness::Run run = parse_run(verified.out, "the run");
  const bool works = run.machine.value().capabilities.at(1).state == Capability::State::kWorks;
  EXPECT_EQ(std::ranges::find(run.checks, "pmu", &Check::name)->result,
            works ? Result::kPass : Result::kFail);
  EXPECT_TRUE(works || verified.status == 1);
}

TEST(MachineVerify, RunsTheWorkloadsOnThisMachine) {
  SKIP_WITHOUT_CPU_WIDE(1);
  const std::vector<Check> checks = run_machine({"verify"}).checks;
  EXPECT_EQ(std::ranges::find(checks, "page-faults", &Check::name)->result, Result::kPass);
  EXPECT_THAT(std::ranges::find(checks, "perf-event-paranoid", &Check::name)->detail,
              HasSubstr("perf_event_paranoid is "));
}

}  // namespace
}  // namespace perfrig::harness
