#include "perfrig/topology/topology.h"

#include <algorithm>

namespace perfrig {

std::string CacheLevel::name() const {
  const char* suffix = type == "Data" ? "d" : type == "Instruction" ? "i" : "";
  return "L" + (level ? std::to_string(*level) : "?") + suffix;
}

std::optional<std::size_t> cache_count(const Topology& topology) {
  if (topology.cache_levels.empty()) return std::nullopt;
  std::size_t count = 0;
  for (const CacheLevel& level : topology.cache_levels) {
    if (!level.caches.known()) return std::nullopt;
    count += level.caches.size();
  }
  return count;
}

const Units& dies_or_packages(const Topology& topology) {
  return topology.dies.known() ? topology.dies : topology.packages;
}

std::optional<bool> smt_on(const Topology& topology) {
  const auto shared = [](const Unit& core) { return core.cpus.size() > 1; };
  if (std::any_of(topology.cores.begin(), topology.cores.end(), shared)) return true;
  return topology.cores.known() ? false : topology.smt_active;
}

std::optional<bool> core_wide(const Topology& topology, bool system_wide,
                              const std::optional<CpuMap>& cpus) {
  if (!system_wide) return false;
  if (!cpus || smt_on(topology) == false) return true;
  for (const Unit& core : topology.cores) {
    const std::size_t inside = intersect(core.cpus, *cpus).size();
    if (inside != 0 && inside != core.cpus.size()) return false;
  }
  if (topology.cores.known() || topology.online.is_subset_of(*cpus)) return true;
  return std::nullopt;
}

}  // namespace perfrig
