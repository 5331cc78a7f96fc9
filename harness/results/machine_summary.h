// A machine's online CPUs and their units. What a snapshot does not say is absent.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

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
};

}  // namespace perfrig::harness
