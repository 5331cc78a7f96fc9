// A machine's CPUs and what they share, as its sysfs states it. Units come from sibling sets, never
// from ids, which repeat on real machines. Nothing is repaired, and what sysfs does not say is
// unknown.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "perfrig/cpumap/cpu_map.h"
#include "perfrig/kernel/sysfs.h"
#include "perfrig/topology/units.h"

namespace perfrig {

// The distinct caches of one level and type. A unit's label is like S0-D0-L3-ID0.
struct CacheLevel {
  std::optional<int> level;
  // Data, Instruction or Unified; empty if unknown.
  std::string type;
  Units caches;
  // Each cache's size in bytes.
  std::vector<std::optional<std::uint64_t>> sizes;

  // Such as L1d, L1i or L2.
  std::string name() const;
};

struct Topology {
  CpuMap online;
  std::optional<CpuMap> present;
  std::optional<CpuMap> possible;

  Units cores;
  Units clusters;
  Units dies;
  Units packages;
  // With those that have no CPU.
  Units nodes;
  // From the core PMUs, or else from the CPUs' models or capacities.
  Units core_types;
  // From the lowest level up.
  std::vector<CacheLevel> cache_levels;

  // cpu/smt/active.
  std::optional<bool> smt_active;
};

// Takes time in proportion to the text that it reads. Throws InputError, naming the file, if there
// is no online CPU or a set of CPUs cannot be parsed.
Topology load_topology(const Sysfs& sysfs);

// How many distinct caches there are, unless sysfs names none or does not say who shares one.
std::optional<std::size_t> cache_count(const Topology& topology);

// The CPUs that read one and the same per-package counter: dies or, where those are unknown,
// packages.
const Units& dies_or_packages(const Topology& topology);

// Whether any core has more than one online CPU.
std::optional<bool> smt_on(const Topology& topology);

// Whether counts cover everything that runs on each measured core, given perf's -a and -C.
std::optional<bool> core_wide(const Topology& topology, bool system_wide,
                              const std::optional<CpuMap>& cpus);

}  // namespace perfrig
