// Each quirk of a healthy platform, beside the nearest real fault.
#include <algorithm>

#include "harness/check/machine/machine_boxes.h"
#include "harness/check/machine/rules.h"
#include "harness/check/machine/verify.h"
#include "harness/snapshots/capture.h"
#include "harness/snapshots/generator.h"
#include "harness/snapshots/machine.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// "FILE=TEXT" sets a file, and "FILE" removes it. FILE is under devices/system/, or "pmu/". After
// "LIST:" it is in the folder of each CPU of the list, whose number a # stands for.
using Edits = std::vector<std::string>;

MemorySysfs edited(MemorySysfs tree, const Edits& edits) {
  for (const std::string& edit : edits) {
    const std::size_t equals = edit.find('=');
    const std::string file = edit.substr(0, equals);
    const auto apply = [&](const std::string& path, const std::string& own) {
      if (equals == std::string::npos) return tree.remove(path);
      const std::string text = edit.substr(equals + 1);
      tree.set(path, text == "#" ? own : text);
    };
    if (const std::size_t colon = file.find(':'); colon != std::string::npos) {
      for (const Cpu cpu : CpuMap::parse(file.substr(0, colon))) {
        apply(cpu_folder(cpu) + "/" + file.substr(colon + 1), std::to_string(number(cpu)));
      }
    } else {
      apply(file.starts_with("pmu/") ? kPmuFolder + file.substr(3) : "devices/system/" + file, "");
    }
  }
  return tree;
}

struct QuirkCase {
  const char* name;
  const char* rule;
  MachineShape shape;
  Edits healthy;
  const char* note;
  // On top of the healthy machine.
  Edits fault;
  Result result;
};

const std::string kIntel = "cpu/modalias=cpu:type:x86,ven0000fam0006mod00AA";
const std::string kZen1 = "cpu/modalias=cpu:type:x86,ven0002fam0017mod0001";
const std::string kZen2 = "cpu/modalias=cpu:type:x86,ven0002fam0017mod0031";
const std::string kArm64 = "cpu/modalias=cpu:type:aarch64";
const MachineShape kTwoByTwo{.packages = 2, .cores = 2};
const MachineShape kOneSmt2Core{.threads = 2};

// clang-format off
const std::vector<QuirkCase> kQuirks{
    {"CacheIdsRepeatBetweenCorePmus", "cache-ids", {.cores = 4},
     {kIntel, "pmu/cpu_core/cpus=0-1", "pmu/cpu_atom/cpus=2-3", "2:cache/index0/id=0"},
     "kind of x86 core", {"3:cache/index0/id=0"}, Result::kFail},
    {"CacheIdsRepeatBetweenCoresOfUnlikeSizes", "cache-ids", {.cores = 4},
     {"0-1:cache/index0/size=48K", "2:cache/index1/id=0"},
     "kind of x86 core", {kArm64}, Result::kFail},
    {"CacheIdsRepeatBetweenCoresOfUnlikeSharers", "cache-ids", {.cores = 2, .threads = 2, .offline = CpuMap::of({3})},
     {"1:cache/index0/id=0"},
     "kind of x86 core", {"pmu/cpu/type=4"}, Result::kFail},
    {"AmdWithoutCacheLeavesGivesEachCpuItsOwnL3Id", "cache-ids", {.cores = 4},
     {kZen2, "0-3:cache/index3/id=#"},
     "different sources", {"3:cache/index3/id=0"}, Result::kFail},
    {"FirstZenGivesTwoL3sOneId", "cache-ids", {.dies = 2, .cores = 2},
     {kZen1, "0-3:cache/index3/id=0"},
     "different sources", {kZen2}, Result::kFail},
    {"EmulatedNodesOfOnePackage", "node-overlap", {.cores = 4},
     {"node/node1/cpulist=0-3", "node/node2/cpulist=0-3"},
     "numa=fake", {"node/node2/cpulist=0-2"}, Result::kFail},
    {"EmulatedNodesOfEachPackage", "node-overlap", kTwoByTwo,
     {"node/node2/cpulist=0-1", "node/node3/cpulist=2-3"},
     "numa=fake", {"node/node3/cpulist=1-3"}, Result::kFail},
    {"EmulatedNodesOfADefaultGuest", "node-overlap", {.packages = 2},
     {"node/node0/cpulist=0-1", "node/node1/cpulist=0-1"},
     "numa=fake", {"node/node0/cpulist=0"}, Result::kFail},
    {"EmulatedNodesOfANodeOfTwoPackages", "node-overlap", kTwoByTwo,
     {"node/node0/cpulist=0-3", "node/node1/cpulist=0-3", "0-3:node0/cpulist=0-3"},
     "numa=fake", {"1,3:node0", "1,3:node1/cpulist=0-3"}, Result::kFail},
    {"WholePackagesShareANode", "node-across-packages", kTwoByTwo,
     {"node/node0/cpulist=0-3", "node/node1"},
     "most guests", {"node/node0/cpulist=0,2", "node/node1/cpulist=1,3"}, Result::kWarn},
    {"FirmwareHidesThePackages", "cpus-described", {.packages = 2, .threads = 8, .adjacent_threads = true},
     {"0-15:topology/physical_package_id=-1", "0-15:topology/die_id=-1", "8-15:topology/core_id=8"},
     "hide the packages", {"9:topology/thread_siblings_list"}, Result::kWarn},
    {"PackagesNameOfflineCpus", "offline-siblings", {.cores = 2, .threads = 2, .offline = CpuMap::of({3})},
     {"0-2:topology/core_siblings_list=0-3"},
     "wider than a core", {"1:topology/thread_siblings_list=1,3"}, Result::kWarn},
    {"BigCoresHaveTwoL1s", "smt-private-l1", {.threads = 8},
     {"0,2,4,6:cache/index0/shared_cpu_list=0,2,4,6", "1,3,5,7:cache/index0/shared_cpu_list=1,3,5,7",
      "0-7:cache/index0/id"},
     "two halves", {"0-7:cache/index0/shared_cpu_list=#"}, Result::kWarn},
    {"BigCoresWithTwoThreadsOnHaveAnL1ForEach", "smt-private-l1", {.threads = 8, .offline = CpuMap::parse("2-7")},
     {"0-1:cache/index0/shared_cpu_list=#", "0-1:cache/index1/shared_cpu_list=#", "0-1:cache/index0/id", "0-1:cache/index1/id"},
     "two halves", {"cpu/present=0-1"}, Result::kWarn},
    {"BigCoresWithTwoThreadsOnAreNotSmtToTheScheduler", "smt-flag", {.threads = 8, .offline = CpuMap::parse("2-7")},
     {"0-1:cache/index0/shared_cpu_list=#", "0-1:cache/index0/id", "cpu/smt/active=0"},
     "halves", {"0-1:cache/index0/shared_cpu_list=0-1"}, Result::kWarn},
    {"S390ListsCachesForOneThread", "smt-private-l1", kOneSmt2Core,
     {"0-1:topology/book_id=1", "0-1:cache/index0/shared_cpu_list=#", "0-1:cache/index0/id",
      "0-1:cache/index1/shared_cpu_list=#", "0-1:cache/index1/id"},
     "s390", {"0-1:topology/book_id"}, Result::kWarn},
    {"ArmGuessesPrivateL1s", "smt-private-l1", kOneSmt2Core,
     {kArm64, "0-1:cache/index0/shared_cpu_list=#", "0-1:cache/index0/id", "0-1:cache/index0/size"},
     "describes no caches", {"0-1:cache/index0/size=64K"}, Result::kWarn},
    {"ComputeUnitsHaveTwoL1dsAndOneL1i", "smt-private-l1", kOneSmt2Core,
     {"0-1:cache/index0/shared_cpu_list=#", "0-1:cache/index0/id=#"},
     "Bulldozer", {"0-1:cache/index1/shared_cpu_list=#"}, Result::kWarn},
    {"ComputeUnitsHaveTwoCoreIds", "sibling-ids", kOneSmt2Core,
     {"0-1:cache/index0/shared_cpu_list=#", "0-1:cache/index0/id=#", "0-1:topology/core_id=#"},
     "Bulldozer", {"0-1:cache/index0/shared_cpu_list=0-1"}, Result::kWarn},
    {"ComputeUnitsAreOnlyInTheMasks", "cache-lists-and-masks", kOneSmt2Core,
     {"0-1:cache/index0/shared_cpu_list=#", "0-1:cache/index1/shared_cpu_list=#",
      "0-1:cache/index0/id", "0-1:cache/index1/id", "0-1:cache/index1/shared_cpu_map=3"},
     "Bulldozer", {kIntel}, Result::kWarn},
    {"CoreIdsRepeatInEachCluster", "sibling-ids", {.cores = 4},
     {"0-1:topology/cluster_cpus_list=0-1", "2-3:topology/cluster_cpus_list=2-3",
      "2:topology/core_id=0", "3:topology/core_id=1"},
     "each cluster", {"3:topology/core_id=0"}, Result::kWarn},
    {"CoreIdsRepeatOnEachAmdChip", "sibling-ids", {.dies = 2, .cores = 2},
     {"0-3:topology/die_cpus_list", "2:topology/core_id=0", "3:topology/core_id=1"},
     "each chip", {kIntel}, Result::kWarn},
    {"FirstZenGivesItsDiesOneId", "sibling-ids", {.dies = 2, .cores = 2},
     {kZen1, "0-3:topology/die_id=0"},
     "dies one id", {kZen2}, Result::kWarn},
    {"SocketIdsRepeatInEachBook", "sibling-ids", kTwoByTwo,
     {"0-1:topology/book_id=1", "2-3:topology/book_id=2", "0-3:topology/physical_package_id=1"},
     "each book", {"2-3:topology/book_id=1"}, Result::kWarn},
    {"OldS390GivesCoresTheirSocketsId", "sibling-ids", kTwoByTwo,
     {"0-3:topology/book_id=1", "0-3:topology/physical_package_id=-1", "0-3:topology/core_id=1"},
     "old s390", {"0-1:topology/physical_package_id=1", "2-3:topology/physical_package_id=2"}, Result::kWarn},
    {"ArmClustersWerePackages", "cache-across-packages", kTwoByTwo,
     {kArm64, "node", "0-3:cache/index3/shared_cpu_list=0-3", "0-3:cache/index3/id"},
     "each cluster", {kIntel}, Result::kWarn},
    {"ArmGuessesOneSharedCache", "cache-across-packages", kTwoByTwo,
     {kArm64, "0-3:cache/index3/shared_cpu_list=0-3", "0-3:cache/index3/id", "0-3:cache/index3/size"},
     "describes no caches", {"0-3:cache/index3/size=32768K"}, Result::kWarn},
    {"APmuOfTheWholeSystemNamesOneCpu", "pmu-cpumask-packages", kTwoByTwo,
     {"pmu/kvm-hv/cpumask=0", "pmu/not_yet_invented/cpumask=3", "pmu/uncore_cxlcm_4/cpumask=0"},
     "whole system", {"pmu/power/cpumask=0"}, Result::kFail},
    {"APmuOfOneDeviceNamesOneCpu", "pmu-cpumask-packages", kTwoByTwo,
     {"pmu/amd_umc_12/cpumask=2"},
     "one device", {"pmu/not_yet_invented/cpumask=0-1"}, Result::kFail},
    {"APmuWithoutPerPackageEventsNamesOneCpu", "pmu-cpumask-packages", kTwoByTwo,
     {"pmu/amd_iommu_0/cpumask=0"},
     "one device", {"pmu/amd_iommu_0/events/reads.per-pkg=1"}, Result::kFail}};
// clang-format on

Check verdict_on(const Sysfs& tree, const std::string& rule) {
  const auto checks = machine_checks::check_consistency(tree, load_topology(tree), "").checks;
  const auto found = std::ranges::find(checks, rule, &Check::name);
  return found != checks.end() ? *found : Check{.detail = "there is no such rule"};
}

std::vector<std::string> doubts_of(const Sysfs& tree) {
  return machine_checks::doubts_about(tree, load_topology(tree));
}

class PlatformQuirk : public testing::TestWithParam<std::size_t> {
 protected:
  const QuirkCase& quirk = kQuirks[GetParam()];
  const MemorySysfs healthy = edited(generate_machine(quirk.shape), quirk.healthy);
};

TEST_P(PlatformQuirk, IsANoteButItsNearestFaultIsCaught) {
  EXPECT_THAT(doubts_of(healthy), IsEmpty());
  const Check noted = verdict_on(healthy, quirk.rule);
  EXPECT_EQ(noted.result, Result::kPass) << noted.detail;
  EXPECT_THAT(noted.detail, testing::AllOf(testing::StartsWith("Note: "), HasSubstr(quirk.note)));
  EXPECT_EQ(verdict_on(capture_machine(healthy), quirk.rule).detail, noted.detail);

  const MemorySysfs broken = edited(healthy, quirk.fault);
  const Check caught = verdict_on(broken, quirk.rule);
  EXPECT_EQ(caught.result, quirk.result) << caught.detail;
  EXPECT_THAT(join(doubts_of(broken), " "), HasSubstr(quirk.rule));
}

INSTANTIATE_TEST_SUITE_P(Each, PlatformQuirk, testing::Range(std::size_t{0}, kQuirks.size()),
                         [](const auto& test) { return kQuirks[test.param].name; });

TEST(PlatformQuirks, ALaterUncoreUnitMayBeUnfittedButNotTheFirst) {
  const MemorySysfs tree = edited(generate_machine(kTwoByTwo),
                                  {"pmu/uncore_imc_0/cpumask=0,2", "pmu/uncore_imc_5/cpumask=0"});
  const Check unfitted = verdict_on(tree, "pmu-cpumask-packages");
  EXPECT_EQ(unfitted.result, Result::kWarn);
  EXPECT_THAT(unfitted.detail, HasSubstr("not fitted"));
  EXPECT_EQ(verdict_on(edited(tree, {"pmu/uncore_imc_0/cpumask=0"}), "pmu-cpumask-packages").result,
            Result::kFail);
}

TEST(PlatformQuirks, NodesThatMayBeEmulatedFailWithOneWordOfDoubt) {
  const Check check = verdict_on(
      edited(generate_machine(kTwoByTwo),
             {"node/node0/cpulist=0-3", "node/node1/cpulist=0-3", "node/node2/cpulist=0-3"}),
      "node-overlap");
  EXPECT_EQ(check.result, Result::kFail);
  EXPECT_THAT(check.detail, ::testing::AllOf(HasSubstr("node2"), HasSubstr("numa=fake")));
  EXPECT_EQ(check.detail.find("numa=fake"), check.detail.rfind("numa=fake"));
}

TEST(PlatformQuirks, PowersNodeWideDieWithoutAnIdIsNoDie) {
  const MemorySysfs tree = edited(generate_machine(kTwoByTwo),
                                  {"0-3:topology/die_cpus_list=0-3", "0-3:topology/die_id=-1"});
  EXPECT_EQ(load_topology(tree).dies.count(), std::nullopt);
  EXPECT_THAT(doubts_of(tree), IsEmpty());
  EXPECT_EQ(verdict_on(edited(tree, {"0-3:topology/die_id=0"}), "sibling-nesting").result,
            Result::kFail);
}

TEST(PlatformQuirks, OnlyCoresWithoutPackageIdsLeaveThePackagesUnknown) {
  const auto packages = [](const MachineShape& shape, const Edits& edits) {
    return load_topology(edited(generate_machine(shape), edits)).packages.count();
  };
  const Edits hidden{"0-3:topology/physical_package_id=-1"};
  EXPECT_EQ(packages({.packages = 2, .threads = 2}, hidden), std::nullopt);
  EXPECT_EQ(packages({.packages = 2, .threads = 2}, {}), 2U);
  EXPECT_EQ(packages({.threads = 4}, hidden), 1U);
  EXPECT_EQ(packages(kTwoByTwo, hidden), 2U);
}

TEST(ShowAndVerify, ASizeOnWhichSharersDisagreeIsUnknownAndAWarning) {
  const MemorySysfs tree = edited(generate_machine(kOneSmt2Core), {"1:cache/index2/size=512K"});
  EXPECT_THAT(load_topology(tree).cache_levels[2].sizes, ElementsAre(std::nullopt));
  EXPECT_THAT(doubts_of(tree), ElementsAre("`machine verify` warns of cache-sizes."));
  for (const char* same : {"1:cache/index2/size=256 KB", "0:cache/index2/size"}) {
    const MemorySysfs agreed = edited(generate_machine(kOneSmt2Core), {same});
    EXPECT_THAT(load_topology(agreed).cache_levels[2].sizes, ElementsAre(256U << 10));
    EXPECT_THAT(doubts_of(agreed), IsEmpty());
  }
}

TEST(ShowAndVerify, AFileThatOnlyVerifyReadsIsNamedIfDamaged) {
  EXPECT_THAT(doubts_of(edited(generate_machine({}), {"0:topology/thread_siblings=xyz"})),
              ElementsAre(HasSubstr("refuses this machine: sys/devices/system/cpu/cpu0/topology")));
}

TEST(ShowAndVerify, EmulatedNodesAreNotDrawnInsideEachOther) {
  Machine machine{.sysfs = std::make_unique<MemorySysfs>(
                      edited(generate_machine({.cores = 2}), {"node/node1/cpulist=0-1"}))};
  machine.topology = load_topology(*machine.sysfs);
  EXPECT_THAT(draw_machine(machine_summary(machine).machine.value()).value(),
              HasSubstr(">also node N1<"));
}

}  // namespace
}  // namespace perfrig::harness
