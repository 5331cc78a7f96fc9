#include <algorithm>

#include "harness/check/machine/verify.h"
#include "harness/snapshots/generator.h"
#include "perfrig/topology/cpu_files.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

// Cores {0,4} and {1,5} in one package, {2,6} and {3,7} in the other. Every rule has its files.
MemorySysfs sound_machine() {
  MemorySysfs tree = generate_machine({.packages = 2, .cores = 2, .threads = 2});
  tree.set(kCpuFolder + "/cpu0/topology/thread_siblings", "11");
  tree.set(kCpuFolder + "/cpu0/cache/index0/shared_cpu_map", "11");
  tree.set(kPmuFolder + "/uncore_imc_0/cpumask", "0,2");
  tree.set(kPmuFolder + "/cpu_core/cpus", "0-7");
  return tree;
}

Results consistency_of(const Sysfs& tree) {
  return machine_checks::check_consistency(tree, load_topology(tree), "machine");
}

Check check_named(const Results& run, const std::string& name) {
  const auto found = std::ranges::find(run.checks, name, &Check::name);
  return found != run.checks.end() ? *found : Check{.detail = "there is no such check"};
}

struct Damage {
  std::string check;
  Result result;
  // Under devices/system/ or, for a PMU, bus/event_source/devices/. A # stands for each of `cpus`.
  std::string file;
  std::string cpus;
  std::string text;
  std::string detail;
};

const std::vector<Damage> kDamages{
    {"cpu-lists", Result::kFail, "cpu/present", "", "0-6",
     "cpu/online has CPU 7, which cpu/present lacks"},
    {"cpu-lists", Result::kFail, "cpu/possible", "", "0-3", "cpu/possible lacks"},
    {"cpu-lists", Result::kFail, "cpu/cpu#/online", "3", "0", "cpu3/online is 0"},
    {"cpus-described", Result::kWarn, "cpu/cpu#/topology/die_cpus_list", "3", "", "online CPU 3"},
    {"sibling-symmetry", Result::kFail, "cpu/cpu#/topology/thread_siblings_list", "5", "5",
     "cpu1/topology/thread_siblings_list names CPUs 1,5, but cpu5/topology/thread_siblings_list "
     "names CPU 5"},
    {"sibling-symmetry", Result::kFail, "cpu/cpu#/topology/core_siblings_list", "2", "0-1,4-5",
     "its own CPU"},
    {"sibling-nesting", Result::kFail, "cpu/cpu#/topology/die_cpus_list", "0-7", "0-7",
     "but cpu0/topology/core_siblings_list"},
    {"sibling-ids", Result::kWarn, "cpu/cpu#/topology/core_id", "1,5", "0", "are both 0"},
    {"sibling-ids", Result::kWarn, "cpu/cpu#/topology/physical_package_id", "7", "9", "is 9"},
    {"lists-and-masks", Result::kFail, "node/node0/cpumap", "", "ff",
     "node0/cpumap names CPUs 0-7"},
    {"offline-siblings", Result::kWarn, "cpu/online", "", "0-6",
     "cpu3/topology/thread_siblings_list"},
    {"smt-flag", Result::kWarn, "cpu/smt/active", "", "0", "cpu/smt/active is 0"},
    {"node-overlap", Result::kFail, "node/node1/cpulist", "", "1-3,5-7",
     "node0/cpulist names CPUs 0-1,4-5, and node1/"},
    {"node-coverage", Result::kWarn, "node/node1/cpulist", "", "2,6", "online CPUs 3,7"},
    {"node-across-packages", Result::kWarn, "node/node0/cpulist", "", "0-6", "node0/cpulist"},
    {"cache-symmetry", Result::kFail, "cpu/cpu#/cache/index3/shared_cpu_list", "1", "1",
     "cpu1/cache/index3"},
    {"cache-ids", Result::kFail, "cpu/cpu#/cache/index2/id", "4", "9", "cpu4/cache/index2/id is 9"},
    {"cache-ids", Result::kFail, "cpu/cpu#/cache/index3/id", "0-7", "0",
     "cpu2/cache/index3/id are both 0"},
    {"cache-sizes", Result::kWarn, "cpu/cpu#/cache/index2/size", "4", "512K",
     "cpu0/cache/index2/size is 256K and cpu4/cache/index2/size is 512K"},
    {"cache-lists-and-masks", Result::kWarn, "cpu/cpu#/cache/index0/shared_cpu_map", "0", "1",
     "shared_cpu_map"},
    {"cache-across-packages", Result::kWarn, "cpu/cpu#/cache/index3/shared_cpu_list", "0-7", "0-7",
     "index3"},
    {"smt-private-l1", Result::kWarn, "cpu/cpu#/cache/index1/shared_cpu_list", "1,5", "#",
     "cpu1/cache/index1"},
    {"pmu-cpumask-online", Result::kFail, "uncore_imc_0/cpumask", "", "0,2,8",
     "names offline CPU 8"},
    {"pmu-cpumask-packages", Result::kFail, "uncore_imc_0/cpumask", "", "0-1", "misses package S1"},
    {"core-pmu-cpus", Result::kWarn, "cpu_core/cpus", "", "0-3", "online CPUs 4-7"}};

MemorySysfs damaged_machine(const Damage& damage) {
  MemorySysfs tree = sound_machine();
  const bool is_pmu = !damage.file.starts_with("cpu/") && !damage.file.starts_with("node/");
  for (const Cpu cpu : CpuMap::parse(damage.cpus.empty() ? "0" : damage.cpus)) {
    const auto filled = [&](std::string text) {
      const std::size_t at = text.find('#');
      return at == text.npos ? text : text.replace(at, 1, std::to_string(number(cpu)));
    };
    tree.set((is_pmu ? kPmuFolder + "/" : "devices/system/") + filled(damage.file),
             filled(damage.text));
  }
  return tree;
}

TEST(Consistency, ASoundMachinePassesEveryRuleAndEachRuleHasADamage) {
  const std::vector<Check> checks = consistency_of(sound_machine()).checks;
  EXPECT_FALSE(checks.empty());
  for (const Check& check : checks) {
    EXPECT_EQ(check.result, Result::kPass) << check.name << ": " << check.detail;
    EXPECT_GT(std::ranges::count(kDamages, check.name, &Damage::check), 0) << check.name;
  }
}

TEST(Consistency, EachDamageIsNamedWithItsFilesAndEffect) {
  for (const Damage& damage : kDamages) {
    const Check check = check_named(consistency_of(damaged_machine(damage)), damage.check);
    EXPECT_EQ(check.result, damage.result) << damage.check << " after " << damage.file;
    EXPECT_THAT(check.detail, AllOf(HasSubstr(damage.detail), HasSubstr("Effect: ")));
  }
}

TEST(Consistency, ARuleWithoutItsFilesIsSkippedNotPassed) {
  const auto checks = consistency_of(MemorySysfs{{kCpuFolder + "/online", "0-3"}}).checks;
  EXPECT_EQ(checks.size(), consistency_of(sound_machine()).checks.size());
  for (const Check& check : checks) {
    EXPECT_EQ(check.result, Result::kSkip) << check.name;
    EXPECT_THAT(check.detail, HasSubstr("sysfs has no "));
  }
}

TEST(Consistency, ArmsSamplingPmuMayNameOfflineCpus) {
  MemorySysfs tree = sound_machine();
  tree.set(kPmuFolder + "/arm_spe_0/cpumask", "0-15");
  EXPECT_EQ(check_named(consistency_of(tree), "pmu-cpumask-online").result, Result::kPass);
}

TEST(Consistency, FaultsPastTheFirstFewAreAllInAnAttachment) {
  MemorySysfs tree = generate_machine({.cores = 20});
  for (const Cpu cpu : CpuMap::first(20)) tree.set(cpu_folder(cpu) + "/cache/index2/id", "0");
  const Results run = consistency_of(tree);
  EXPECT_THAT(check_named(run, "cache-ids").detail, HasSubstr("and 11 more"));
  ASSERT_EQ(run.attachments.size(), 1U);
  EXPECT_THAT(run.attachments[0].text, HasSubstr("cpu19/cache/index2/id"));
}

}  // namespace
}  // namespace perfrig::harness
