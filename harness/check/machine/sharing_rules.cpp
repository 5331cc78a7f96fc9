// Rules about the NUMA nodes and the caches that CPUs share.
#include <algorithm>
#include <unordered_map>

#include "harness/check/machine/rules.h"

namespace perfrig::harness::machine_checks {

Rules sharing_rules;

namespace {

SYSFS_RULE(sharing_rules, "node-overlap", "no CPU is in two NUMA nodes") {
  std::unordered_map<Cpu, const Unit*> homes;
  for (const Unit& node : topology.nodes) {
    std::vector<const Unit*> told;
    for (const Cpu cpu : node.cpus) {
      faults.looked = true;
      const auto [home, added] = homes.emplace(cpu, &node);
      if (added || std::ranges::find(told, home->second) != told.end()) continue;
      told.push_back(home->second);
      faults.found.push_back(quote_set(*home->second) + ", and " + quote_set(node));
    }
  }
  return faults.judge(
      Result::kFail, "NUMA node with CPUs",
      "--per-node gives a shared CPU's counts to one of its nodes, and the others read too low");
}

SYSFS_RULE(sharing_rules, "node-coverage", "every core is in one NUMA node") {
  std::vector<Cpu> homeless;
  for (const Cpu cpu : topology.online) {
    if (topology.nodes.find(cpu) == nullptr) homeless.push_back(cpu);
  }
  faults.looked = homeless.size() < topology.online.size();
  if (faults.looked && !homeless.empty()) {
    faults.found.push_back("no node's cpulist or cpumap has online " + name_cpus(CpuMap(homeless)));
  }
  faults.expect_inside(topology.cores, topology.nodes);
  return faults.judge(Result::kWarn, "NUMA node with CPUs",
                      "--per-node has no single place for those CPUs' counts");
}

SYSFS_RULE(sharing_rules, "node-across-packages", "each NUMA node lies in one package") {
  faults.expect_inside(topology.nodes, topology.packages);
  return faults.judge(Result::kWarn, "sets of both nodes and packages",
                      "--per-node adds up several packages, and hides traffic between them");
}

SYSFS_RULE(sharing_rules, "cache-symmetry", "the CPUs of each cache name the same set") {
  for (const CacheLevel& level : topology.cache_levels) {
    // Caches whose level is not stated are no one kind, and so cannot contradict each other.
    if (level.level) faults.expect_symmetric(level.caches);
  }
  return faults.judge(
      Result::kFail, "sharing lists of caches",
      "perf record's header lists caches that do not exist, and --per-cache splits their counts");
}

SYSFS_RULE(sharing_rules, "cache-ids", "cache ids agree with sharing lists") {
  for (const CacheLevel& level : topology.cache_levels) {
    if (level.level) faults.expect_ids_match(sysfs, level.caches, "id");
  }
  return faults.judge(Result::kFail, "cache ids",
                      "--per-cache and resctrl disagree about which CPUs share a cache");
}

// Only a warning, since kernels for AMD's Bulldozer had such lists.
SYSFS_RULE(sharing_rules, "cache-lists-and-masks", "each cache's list and mask agree") {
  SetReader reader(sysfs, topology.online);
  for (const CacheLevel& level : topology.cache_levels) {
    faults.expect_one_set(reader, level.caches, kCacheFiles);
  }
  return faults.judge(
      Result::kWarn, "cache with both a list and a mask",
      "perf reads the lists, so --per-cache and hwloc disagree about who shares a cache");
}

SYSFS_RULE(sharing_rules, "cache-across-packages", "each cache lies in one package") {
  for (const CacheLevel& level : topology.cache_levels) {
    faults.expect_inside(level.caches, topology.packages);
  }
  return faults.judge(Result::kWarn, "sets of both caches and packages",
                      "--per-cache shows one cache as a row in each package");
}

SYSFS_RULE(sharing_rules, "smt-private-l1", "the CPUs of a core share their L1") {
  for (const CacheLevel& level : topology.cache_levels) {
    if (level.level == 1) faults.expect_inside(topology.cores, level.caches);
  }
  return faults.judge(
      Result::kWarn, "sets of both cores and L1 caches",
      "they may be no real SMT siblings, so --per-core and #core_wide may join unrelated CPUs");
}

}  // namespace

}  // namespace perfrig::harness::machine_checks
