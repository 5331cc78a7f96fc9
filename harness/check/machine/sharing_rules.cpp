// Rules about the NUMA nodes and the caches that CPUs share.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <unordered_map>

#include "harness/check/machine/rules.h"

namespace perfrig::harness::machine_checks {

Rules sharing_rules;

namespace {

SYSFS_RULE(sharing_rules, "node-overlap", "no CPU is in two NUMA nodes") {
  const Quirks quirks(sysfs, topology);
  std::unordered_map<Cpu, const Unit*> homes;
  bool has_doubted = false;
  for (const Unit& node : topology.nodes) {
    std::vector<const Unit*> told;
    for (const Cpu cpu : node.cpus) {
      faults.looked = true;
      const auto [home, added] = homes.emplace(cpu, &node);
      if (added || std::ranges::find(told, home->second) != told.end()) continue;
      told.push_back(home->second);
      const Quirk quirk = quirks.of_overlapping_nodes(*home->second, node);
      const bool doubt = !has_doubted && quirk.empty() && home->second->cpus == node.cpus;
      has_doubted = has_doubted || doubt;
      faults.add(quote_set(*home->second) + ", and " + quote_set(node) +
                     (doubt ? " (equal sets are right only if the kernel has numa=fake)" : ""),
                 quirk);
    }
  }
  return faults.judge(
      Result::kFail, "NUMA node with CPUs",
      "--per-node gives a shared CPU's counts to one of its nodes, and the others read too low");
}

SYSFS_RULE(sharing_rules, "node-coverage", "every core lies whole in a NUMA node") {
  std::vector<Cpu> without_node;
  for (const Cpu cpu : topology.online) {
    if (topology.nodes.find(cpu) == nullptr) without_node.push_back(cpu);
  }
  faults.looked = without_node.size() < topology.online.size();
  if (faults.looked && !without_node.empty()) {
    faults.add("no node's cpulist or cpumap has online " + name_cpus(CpuMap(without_node)));
  }
  faults.expect_inside(topology.cores, topology.nodes);
  return faults.judge(Result::kWarn, "NUMA node with CPUs",
                      "--per-node has no single place for those CPUs' counts");
}

SYSFS_RULE(sharing_rules, "node-across-packages", "each NUMA node lies in one package") {
  const Quirks quirks(sysfs, topology);
  faults.expect_inside(topology.nodes, topology.packages,
                       std::bind_front(&Quirks::of_node_across_packages, &quirks));
  return faults.judge(
      Result::kWarn, "sets of both nodes and packages",
      "--per-node mixes parts of several packages, so uncore counts land in the wrong node");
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
  const Quirks quirks(sysfs, topology);
  for (const CacheLevel& level : topology.cache_levels) {
    if (!level.level) continue;
    faults.expect_ids_match(sysfs, level.caches, "id", nullptr,
                            std::bind_front(&Quirks::of_cache_ids, &quirks, std::cref(level)));
  }
  return faults.judge(Result::kFail, "cache ids",
                      "--per-cache and resctrl disagree about which CPUs share a cache");
}

SYSFS_RULE(sharing_rules, "cache-sizes", "the CPUs of each cache give it one size") {
  for (const CacheLevel& level : topology.cache_levels) {
    for (std::size_t i = 0; level.level && i < level.caches.size(); ++i) {
      faults.looked = faults.looked || level.sizes[i];
      // The loader gives no size where CPUs disagree. Untyped caches may be two taken for one.
      if (level.sizes[i] || (level.type.empty() && !level.caches.known())) continue;
      std::map<std::string, std::string> said;
      for (const Witness& witness : level.caches[i].witnesses) {
        const std::string path = beside(witness, "size");
        const std::string size = sysfs.read(path).value_or("");
        if (!size.empty() && !size.starts_with('0'))
          said.try_emplace(size, short_path(path) + " is " + size);
      }
      if (said.size() < 2) continue;
      faults.add(fmt::format("{} and {}, but {}", said.begin()->second, said.rbegin()->second,
                             quote_set(level.caches[i])));
    }
  }
  return faults.judge(Result::kWarn, "sizes of caches",
                      "perf record's header lists the cache once for each size, and its CPUs may "
                      "not really share it");
}

SYSFS_RULE(sharing_rules, "cache-lists-and-masks", "each cache's list and mask agree") {
  const Quirks quirks(sysfs, topology);
  SetReader reader(sysfs, topology.online);
  for (const CacheLevel& level : topology.cache_levels) {
    faults.expect_one_set(reader, level.caches, kCacheFiles,
                          std::bind_front(&Quirks::of_cache_list_unlike_mask, &quirks));
  }
  return faults.judge(
      Result::kWarn, "cache with both a list and a mask",
      "perf reads the lists, so --per-cache and hwloc disagree about who shares a cache");
}

SYSFS_RULE(sharing_rules, "cache-across-packages", "each cache lies in one package") {
  const Quirks quirks(sysfs, topology);
  for (const CacheLevel& level : topology.cache_levels) {
    faults.expect_inside(
        level.caches, topology.packages,
        std::bind_front(&Quirks::of_cache_across_packages, &quirks, std::cref(level)));
  }
  return faults.judge(Result::kWarn, "sets of both caches and packages",
                      "--per-cache shows one cache as a row in each package");
}

SYSFS_RULE(sharing_rules, "smt-private-l1", "the CPUs of a core share their L1") {
  const Quirks quirks(sysfs, topology);
  for (const CacheLevel& level : topology.cache_levels) {
    if (level.level != 1) continue;
    faults.expect_inside(topology.cores, level.caches,
                         std::bind_front(&Quirks::of_core_with_several, &quirks, std::cref(level)));
  }
  return faults.judge(
      Result::kWarn, "sets of both cores and L1 caches",
      "they may be no real SMT siblings, so --per-core and #core_wide may join unrelated CPUs");
}

}  // namespace

}  // namespace perfrig::harness::machine_checks
