#include "harness/check/fleet/differences.h"

#include <fmt/format.h>

#include "harness/check/fleet/gatherer.h"
#include "harness/check/fleet/roster.h"
#include "harness/results/exit_status.h"
#include "harness/snapshots/generator.h"
#include "harness/snapshots/machine.h"
#include "perfrig/support/error.h"
#include "perfrig/topology/cpu_files.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using Clauses = std::vector<std::string>;
using TreeEdits = std::vector<std::pair<std::string, std::string>>;

const MachineShape kServerShape{.packages = 2, .cores = 4, .threads = 2};

// An edit with no text removes the file or folder.
MachineSummary server_with(const TreeEdits& edits = {}, const MachineShape& shape = kServerShape) {
  MemorySysfs tree = generate_machine(shape);
  TreeEdits all{{"perfrig/model_name", "Xeon"},
                {"perfrig/cpuid", "GenuineIntel-6-8F-8"},
                {"perfrig/microcode", "0x10"},
                {"perfrig/kernel", "6.12"},
                {"perfrig/hypervisor", "KVM"},
                {"perfrig/perf_event_paranoid", "2"},
                {"PMU/cpu/type", "4"},
                {"PMU/cpu/rdpmc", "1"},
                {"PMU/cpu/caps/max_precise", "3"},
                {"PMU/cpu/events/slots", "event=0"},
                {"PMU/imc_0/type", "12"},
                {"PMU/imc_0/cpumask", "0,1"},
                {"PMU/imc_1/type", "13"},
                {"PMU/imc_1/cpumask", "0,1"}};
  all.insert(all.end(), edits.begin(), edits.end());
  for (auto [path, text] : all) {
    if (path.starts_with("PMU")) path.replace(0, 3, kPmuFolder);
    text.empty() ? tree.remove(path) : tree.set(path, text);
  }
  Topology topology = load_topology(tree);
  return *machine_summary({"made up", std::make_unique<MemorySysfs>(tree), std::move(topology)})
              .machine;
}

TreeEdits on_cpus(const char* list, const char* file, const char* text) {
  TreeEdits edits;
  for (const Cpu cpu : CpuMap::parse(list)) edits.emplace_back(cpu_folder(cpu) + file, text);
  return edits;
}

MachineSummary server_offline(const char* list, bool adjacent = false) {
  MachineShape shape = kServerShape;
  shape.offline = CpuMap::parse(list);
  shape.adjacent_threads = adjacent;
  return server_with({}, shape);
}

TEST(Differences, EachPlantedOneIsToldOnceAndAloneAndMakesItsOwnKind) {
  const MachineSummary good = server_with();
  for (const auto& [other, clause] : std::vector<std::pair<MachineSummary, std::string>>{
           {server_offline("8-15"), "SMT is off: 8 online CPUs, not 16"},
           {server_with({}, {.packages = 2, .cores = 4}), "SMT is off: 8 online CPUs, not 16"},
           {server_offline("5"), "CPU 5 is offline"},
           {server_offline("5,13"), "CPUs 5,13 are offline"},
           {server_offline("", true),
            "another thread numbering: CPU 0 is with CPU 1, not with CPU 8"},
           {server_with(on_cpus("0-15", "/cache/index2/size", "512K")),
            "L2 is 512 KiB, not 256 KiB"},
           {server_with(on_cpus("4-7,12-15", "/cache/index3/size", "8192K")),
            "L3 is 8 MiB on CPUs 4-7,12-15, not 10 MiB"},
           {server_with(on_cpus("0-15", "/cache/index3", "")), "missing cache L3"},
           {server_with({{kNodeFolder + "/node2/meminfo", "x"}}), "3 NUMA nodes, not 2"},
           {server_with({{kNodeFolder + "/node0/cpulist", "4-7,12-15"},
                         {kNodeFolder + "/node1/cpulist", "0-3,8-11"}}),
            "other NUMA nodes: CPU 0 is in N1, not N0"},
           {server_with({{kNodeFolder, ""}}), "it does not list its NUMA nodes"},
           {server_with({{kCpuFolder + "/possible", "0-63"}}), "possible CPUs are 0-63, not 0-15"},
           {server_with({{"PMU/imc_1", ""}}), "missing PMU imc_1"},
           {server_with({{"PMU/msr/type", "9"}}), "extra PMU msr"},
           {server_with({{"PMU/imc_0/cpumask", "0"}, {"PMU/imc_1/cpumask", "0"}}),
            "cpumask of imc_0, imc_1 is 0, not 0-1"},
           {server_with({{"PMU/cpu/events/slots", ""}}), "events missing from cpu: slots"},
           {server_with({{"PMU/cpu/events/slots", "event=1"}}),
            "other formats or event encodings on cpu"},
           {server_with({{"PMU/cpu/caps/max_precise", "0"}}),
            "caps/max_precise of cpu is 0, not 3"},
           {server_with({{"PMU/cpu/rdpmc", "0"}}), "rdpmc of cpu is 0, not 1"},
           {server_with({{"perfrig/microcode", "0x11"}}), "microcode is 0x11, not 0x10"},
           {server_with(on_cpus("3", "/microcode/version", "0x11")),
            "microcode is 0x10, 0x11, not 0x10"},
           {server_with({{"perfrig/cpuid", "GenuineIntel-6-8F-7"}}),
            "CPU id is GenuineIntel-6-8F-7, not GenuineIntel-6-8F-8"},
           {server_with({{"perfrig/kernel", "6.1"}}), "kernel is 6.1, not 6.12"},
           {server_with({{"perfrig/hypervisor", "none"}}), "hypervisor is none, not KVM"},
           {server_with({{"perfrig/perf_event_paranoid", "4"}}),
            "perf_event_paranoid is 4, not 2"}}) {
    EXPECT_EQ(compare_machines(good, other).differences, Clauses{clause});
    EXPECT_EQ(compare_machines(other, good).differences.size(), 1) << clause;
    EXPECT_NE(machine_fingerprint(other), machine_fingerprint(good)) << clause;
  }
}

TEST(Differences, OneDoesNotHideAnother) {
  MachineShape shape = kServerShape;
  shape.offline = CpuMap::parse("3,8-15");
  EXPECT_EQ(
      compare_machines(server_with(), server_with({{"PMU/cpu", ""}}, shape)).differences,
      (Clauses{"SMT is off: 7 online CPUs, not 16", "CPUs 3,8-15 are offline", "missing PMU cpu"}));
  EXPECT_EQ(
      compare_machines(server_with(), server_with({}, {.cores = 4, .threads = 2})).differences,
      (Clauses{"8 online CPUs, not 16", "4 cores, not 8", "1 package, not 2",
               "1 NUMA node, not 2"}));
}

TEST(Differences, WhatVariesAmongMachinesOfOneModelIsNone) {
  TreeEdits edits = on_cpus("1,9", "/topology/core_id", "17");
  edits.insert(edits.end(), {{"PMU/imc_0/type", "44"}, {"PMU/imc_0/cpumask", "0-1"}});
  MachineShape masks = kServerShape;
  masks.masks = true;
  const MachineSummary twin = server_with(edits, masks);
  EXPECT_EQ(compare_machines(server_with(), twin).differences, Clauses());
  EXPECT_EQ(machine_fingerprint(twin), machine_fingerprint(server_with()));
}

TEST(Differences, WhatOnlyOneRecordsIsNamedAndIsNone) {
  const MachineComparison found = compare_machines(
      server_with(),
      server_with({{"perfrig", ""},
                   {"perfrig/hypervisor", "virtual"},
                   {"PMU/cpu/rdpmc", ""},
                   {kCpuFolder + "/modalias", "cpu:type:x86,ven0000fam0006mod008F"}}));
  EXPECT_EQ(found.differences, Clauses());
  EXPECT_EQ(found.not_compared, (Clauses{"CPU model", "stepping", "microcode", "kernel",
                                         "hypervisor", "perf's settings", "rdpmc"}));
}

Results checked_as(Result result, const MachineSummary& machine) {
  return {.checks = {{.name = "a", .result = result}}, .machine = machine};
}

TEST(FleetGatherer, AnotherMachinesPassesDoNotStandForOneThatHasNone) {
  FleetGatherer gatherer;
  gatherer.add({"good"}, checked_as(Result::kPass, server_with()));
  gatherer.add({"idle"}, checked_as(Result::kSkip, server_with()));
  const Results results = std::move(gatherer).finish();
  EXPECT_EQ(exit_status(results), kExitSkipped);
  EXPECT_EQ(results.fleet->groups.at(0).machines.at(0).name, "idle");
}

TEST(FleetGatherer, AnOddMachineOfARarerModelIsHeldAgainstItsOwnModel) {
  const TreeEdits epyc{{"perfrig/model_name", "EPYC"}, {"PMU/imc_0", ""}};
  TreeEdits odd = epyc;
  odd.emplace_back("perfrig/kernel", "6.1");
  FleetGatherer gatherer;
  int count = 0;
  for (const TreeEdits& edits : {odd, epyc, epyc, TreeEdits(), TreeEdits(), TreeEdits()}) {
    gatherer.add({fmt::format("n{}", count++)}, checked_as(Result::kPass, server_with(edits)));
  }
  const Fleet fleet = *std::move(gatherer).finish().fleet;
  EXPECT_EQ(fleet.reference, "n3");
  EXPECT_EQ(fleet.groups.at(0).differences,
            (Clauses{"CPU model is EPYC, not Xeon", "unlike n1, kernel is 6.1, not 6.12"}));
}

TEST(FleetGatherer, ASummaryThatWasEditedIntoNonsenseIsUnreadable) {
  MachineSummary damaged = server_with();
  damaged.units.front().cpus = "0-x";
  FleetGatherer gatherer;
  gatherer.add({"a", "a.json"}, checked_as(Result::kPass, damaged));
  gatherer.add({"b", "b.json"}, checked_as(Result::kPass, server_with()));
  const Results results = std::move(gatherer).finish();
  EXPECT_EQ(exit_status(results), kExitBadInput);
  EXPECT_THAT(results.unfinished.at(0).detail, ::testing::StartsWith("a.json: "));
}

TEST(FleetGatherer, ListsOfFaultsThatWouldSwellTheRunFileAreLeftOutWithANote) {
  Results results = checked_as(Result::kFail, server_with());
  results.attachments = {{"All of a", std::string(3 << 20, 'x')}};
  FleetGatherer gatherer;
  for (const char* name : {"first", "second"}) gatherer.add({name}, results);
  const Results joined = std::move(gatherer).finish();
  EXPECT_EQ(joined.attachments.size(), 1);
  EXPECT_THAT(joined.notes.at(0), ::testing::StartsWith("second: Its full lists"));
}

TEST(Roster, SnapshotsWhoseNamesClashGoByTheirPathsAndOneGivenTwiceCountsOnce) {
  Clauses names;
  for (const FleetMember& it : members_of_snapshots({"a/x", "b/x", "x", "c/y/", "./c/y"})) {
    names.push_back(it.name);
  }
  EXPECT_EQ(names, (Clauses{"a/x", "b/x", "x", "y"}));
}

TEST(Roster, ExpectedNamesAreSplitAndNeverNone) {
  EXPECT_EQ(expected_names({"a,b", "c\r\nd a,"}), (Clauses{"a", "b", "c", "d"}));
  EXPECT_THROW(expected_names({" , "}), InputError);
  EXPECT_THROW(expected_names({"n[1-4]"}), InputError);
}

}  // namespace
}  // namespace perfrig::harness
