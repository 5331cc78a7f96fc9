#include "perfrig/counting/placement.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <vector>

#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig {
namespace {

// The CPU of `mask` in the smallest part of the machine that has both it and `cpu`.
std::optional<Cpu> nearest_in_package(Cpu cpu, const CpuMap& mask, const Topology& topology) {
  if (mask.contains(cpu)) return cpu;
  std::vector<const Units*> kinds{&topology.cores, &topology.clusters, &topology.dies,
                                  &topology.packages};
  for (const CacheLevel& level : topology.cache_levels) kinds.push_back(&level.caches);
  std::optional<Cpu> nearest;
  std::size_t smallest = SIZE_MAX;
  for (const Units* kind : kinds) {
    const Unit* unit = kind->find(cpu);
    if (unit == nullptr || unit->cpus.size() >= smallest) continue;
    const CpuMap shared = intersect(unit->cpus, mask);
    if (shared.empty()) continue;
    nearest = shared.front();
    smallest = unit->cpus.size();
  }
  return nearest;
}

// `for_all` is whether the mask's one CPU counts for every package.
CpuMap stand_ins(const CpuMap& mask, bool for_all, const CpuMap& requested,
                 const Topology& topology) {
  std::map<Cpu, Cpu> by_owner;
  for (const Cpu cpu : requested) {
    const auto owner = for_all ? mask.front() : nearest_in_package(cpu, mask, topology);
    if (!owner) continue;
    const auto merit = [&](Cpu one) {
      return std::pair(one == *owner, topology.nodes.find(one) == topology.nodes.find(*owner));
    };
    Cpu& chosen = by_owner.try_emplace(*owner, cpu).first->second;
    if (merit(cpu) > merit(chosen)) chosen = cpu;
  }
  std::vector<Cpu> cpus;
  cpus.reserve(by_owner.size());
  for (const auto& [owner, cpu] : by_owner) cpus.push_back(cpu);
  return CpuMap(std::move(cpus));
}

std::optional<std::size_t> box_number(std::string_view pmu, std::string_view prefix) {
  return pmu.starts_with(prefix) ? parse_number<std::size_t>(pmu.substr(prefix.size()))
                                 : std::nullopt;
}

// The position, among its package's nodes, of the one that a box serves.
std::size_t node_of_box(std::string_view pmu, std::size_t nodes, EventCatalogue& catalogue) {
  // The cache boxes are numbered node by node.
  if (const auto cache = box_number(pmu, "uncore_cha_")) {
    const std::size_t each = catalogue.pmus("uncore_cha").size() / nodes;
    return each == 0 || *cache / each >= nodes ? 0 : *cache / each;
  }
  // The memory controllers come in pairs that take turns, and the second node's pair is first.
  const auto memory = box_number(pmu, "uncore_imc_");
  if (!memory || nodes < 2 || nodes > 3 || *memory >= 4 * nodes) return 0;
  return std::array<std::size_t, 3>{1, 0, 2}.at(*memory / 2 % nodes);
}

}  // namespace

void place_uncore_events(EventList& events, const CpuMap& requested, const Topology& topology,
                         const Sysfs& sysfs) {
  std::map<std::tuple<CpuMap, bool, CpuMap>, CpuMap> placed;
  for (Event& event : events) {
    if (!event.needs_cpu || !event.cpus) continue;
    // Of several numbered PMUs, one with a single CPU is in that CPU's package alone.
    const bool for_all = event.cpus->size() == 1 && !event.merge_key;
    CpuMap allowed = intersect(requested, event.chosen_cpus.value_or(requested));
    // Some Arm drivers list the CPUs that they serve, and refuse any other.
    const std::string served = kPmuFolder + "/" + event.pmu + "/associated_cpus";
    if (const auto list = sysfs.read(served)) {
      allowed = intersect(allowed, parse_cpu_file(served, *list, CpuNotation::kList));
    }
    const auto [entry, is_new] = placed.try_emplace({*event.cpus, for_all, allowed});
    if (is_new) entry->second = stand_ins(*event.cpus, for_all, allowed, topology);
    if (!entry->second.empty()) event.cpus = entry->second;
  }
}

void place_boxes_in_nodes(EventList& events, EventCatalogue& catalogue, const Topology& topology,
                          std::string_view cpuid) {
  if (!cpuid.starts_with("GenuineIntel-6-AD") && !cpuid.starts_with("GenuineIntel-6-AE")) return;
  // By package, the first CPU of each of its nodes.
  std::map<const Unit*, std::vector<Cpu>> firsts;
  for (const Unit& node : topology.nodes) {
    if (node.cpus.empty()) continue;
    firsts[topology.packages.find(node.cpus.front())].push_back(node.cpus.front());
  }
  for (Event& event : events) {
    if (!event.needs_cpu || !event.cpus) continue;
    std::vector<Cpu> cpus(event.cpus->begin(), event.cpus->end());
    const bool by_node =
        event.pmu.starts_with("uncore_cha_") || box_number(event.pmu, "uncore_imc_");
    for (Cpu& cpu : cpus) {
      const Unit* package = topology.packages.find(cpu);
      const std::vector<Cpu>& nodes = firsts[package];
      if (!by_node || package == nullptr || nodes.size() < 2) continue;
      cpu = nodes[node_of_box(event.pmu, nodes.size(), catalogue)];
    }
    event.cpus = CpuMap(std::move(cpus));
  }
}

}  // namespace perfrig
