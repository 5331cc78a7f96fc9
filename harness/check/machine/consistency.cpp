#include "harness/check/machine/consistency.h"

#include <fmt/core.h>

#include <array>

#include "harness/check/machine/rules.h"
#include "harness/system/interrupt.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::machine_checks {
namespace {

struct ListedRule {
  const char* name;
  Rule* rule;
  Result if_broken;
  // The detail of a pass, what a skip lacks, and what a fault does to perf's numbers.
  const char* holds;
  const char* needs;
  const char* effect;
};

constexpr auto kListedRules = std::to_array<ListedRule>({
    {"cpu-lists", cpu_lists_agree, Result::kFail, "online, present and possible CPUs agree",
     "second list of CPUs", "perf -a opens counters on CPUs that are gone, or leaves some out"},
    {"cpus-described", every_cpu_is_described, Result::kWarn, "every online CPU names its siblings",
     "sibling sets", "--per-core and --per-socket have no place for those CPUs' counts"},
    {"sibling-symmetry", siblings_are_symmetric, Result::kFail,
     "the CPUs of each core, cluster, die and package name the same set", "sibling sets",
     "#num_cores, #num_packages and #core_wide are wrong, and so is every metric that uses them"},
    {"sibling-nesting", siblings_nest, Result::kFail,
     "cores lie in one die, and dies in one package", "sets of both cores and packages",
     "--per-core and --per-die split one unit's counts in two"},
    {"sibling-ids", ids_identify_siblings, Result::kWarn,
     "ids tell the same units apart as sets do", "core or package ids",
     "perf goes by ids, so --per-core, --per-die and --per-socket merge or split these units"},
    {"lists-and-masks", set_files_agree, Result::kFail, "files that spell one set agree",
     "set in two files", "tools that read different files add up different CPUs"},
    {"offline-siblings", sets_name_online_cpus, Result::kWarn, "sets name only online CPUs",
     "sibling sets",
     "perf takes the offline CPUs for siblings, so #smt_on and #core_wide may be wrong"},
    {"smt-flag", smt_flag_agrees, Result::kWarn, "cpu/smt/active agrees with the cores",
     "cpu/smt/active beside sibling sets",
     "perf takes #smt_on from the flag, so metrics use the wrong formula for core clocks"},
    {"node-overlap", nodes_are_disjoint, Result::kFail, "no CPU is in two NUMA nodes",
     "NUMA node with CPUs",
     "--per-node gives a shared CPU's counts to one of its nodes, and the others read too low"},
    {"node-coverage", nodes_cover_cpus, Result::kWarn, "every core is in one NUMA node",
     "NUMA node with CPUs", "--per-node has no single place for those CPUs' counts"},
    {"node-across-packages", nodes_stay_in_packages, Result::kWarn,
     "each NUMA node lies in one package", "sets of both nodes and packages",
     "--per-node adds up several packages, and hides traffic between them"},
    {"cache-symmetry", cache_lists_are_symmetric, Result::kFail,
     "the CPUs of each cache name the same set", "sharing lists of caches",
     "perf record's header lists caches that do not exist, and --per-cache splits their counts"},
    {"cache-ids", cache_ids_match_lists, Result::kFail, "cache ids agree with sharing lists",
     "cache ids", "--per-cache and resctrl disagree about which CPUs share a cache"},
    // Kernels for AMD's Bulldozer had such lists.
    {"cache-lists-and-masks", cache_files_agree, Result::kWarn, "each cache's list and mask agree",
     "cache with both a list and a mask",
     "perf reads the lists, so --per-cache and hwloc disagree about who shares a cache"},
    {"cache-across-packages", caches_stay_in_packages, Result::kWarn,
     "each cache lies in one package", "sets of both caches and packages",
     "--per-cache shows one cache as a row in each package"},
    {"smt-private-l1", smt_siblings_share_l1, Result::kWarn, "the CPUs of a core share their L1",
     "sets of both cores and L1 caches",
     "they may be no real SMT siblings, so --per-core and #core_wide may join unrelated CPUs"},
    {"pmu-cpumask-online", pmu_masks_are_online, Result::kFail,
     "PMU cpumasks name only online CPUs", "PMU with a cpumask",
     "the events cannot be opened there, so that CPU's share is not counted"},
    {"pmu-cpumask-packages", pmu_masks_cover_packages, Result::kFail,
     "PMU cpumasks have a CPU in every package", "per-package PMU with a cpumask",
     "perf -a leaves the missed packages out of the total, without a warning"},
    {"core-pmu-cpus", core_pmus_cover_cpus, Result::kWarn, "every CPU has a core PMU",
     "core PMU that lists its CPUs", "hardware events count nothing while a task runs there"},
});

}  // namespace

Results check_consistency(const Sysfs& sysfs, const Topology& topology,
                          const std::string& subject) {
  Results results;
  constexpr std::size_t kMostInDetail = 8;
  for (const ListedRule& listed : kListedRules) {
    throw_if_interrupted();
    auto [looked, faults] = listed.rule(sysfs, topology);
    Check& check = results.checks.emplace_back(Check{.name = listed.name, .subject = subject});
    if (faults.empty()) {
      check.result = looked ? Result::kPass : Result::kSkip;
      check.detail = looked ? listed.holds : fmt::format("sysfs has no {}", listed.needs);
      continue;
    }
    if (faults.size() > kMostInDetail) {
      const std::size_t rest = faults.size() - kMostInDetail;
      results.attachments.push_back({"All of " + check.name, join(faults, "\n"), true});
      faults.resize(kMostInDetail);
      faults.push_back(fmt::format("and {} more, which --html and --json list", rest));
    }
    check.result = listed.if_broken;
    check.detail = fmt::format("{}.\nEffect: {}.", join(faults, ";\n"), listed.effect);
  }
  return results;
}

}  // namespace perfrig::harness::machine_checks
