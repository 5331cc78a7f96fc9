// A machine's online CPUs and their units. What a snapshot does not say is absent.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/capability.h"
#include "harness/results/platform.h"

namespace perfrig::harness {

struct MachineUnit {
  // package, die, node, cluster, core, core type, or a cache's name such as L1d.
  std::string kind;
  // As perf prints it, such as S0-D0-C0.
  std::string label;
  // A list such as "0-3,8".
  std::string cpus;
  // Of a cache.
  std::optional<std::uint64_t> bytes;
};

// What tells a PMU from one of the same name on another machine.
struct PmuSummary {
  std::string name;
  // Its `cpumask` or `cpus`.
  std::optional<std::string> cpus;
  std::vector<std::string> events;
  // A digest of its formats, and of its events' encodings, scales and units.
  std::string encodings;
  // Its capabilities and switches by file, such as caps/max_precise and rdpmc.
  std::map<std::string, std::string> settings;
};

struct MachineSummary {
  int cpus = 0;
  std::optional<int> cores;
  std::optional<int> dies;
  std::optional<int> packages;
  std::optional<int> nodes;
  std::optional<int> caches;
  std::optional<bool> smt;
  std::optional<bool> core_wide;
  // The options for which `core_wide` is given, such as "-a -C 0,8".
  std::string core_wide_for;
  std::optional<int> clusters;
  std::optional<int> core_types;
  // Lists of CPUs.
  std::optional<std::string> online;
  std::optional<std::string> present;
  std::optional<std::string> possible;
  std::vector<MachineUnit> units;
  std::vector<std::string> pmus;
  std::vector<PmuSummary> pmu_details;
  Platform platform;
  // Only from `machine verify` on a live machine.
  std::vector<Capability> capabilities;
};

}  // namespace perfrig::harness
