// A machine's CPUs and what they share, in a form in which two machines can be compared.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/machine_summary.h"
#include "perfrig/cpumap/cpu_map.h"

namespace perfrig::harness {

struct Layout {
  struct Part {
    CpuMap cpus;
    // Only where perf's options and output go by it. The ids of cores and caches differ from chip
    // to chip of one model.
    std::string label;
    std::optional<std::uint64_t> bytes;

    friend auto operator<=>(const Part&, const Part&) = default;
  };

  struct Level {
    // Such as "NUMA node" or "L3 cache".
    std::string noun;
    // Unless the machine does not say.
    std::optional<std::size_t> count;
    // Sorted.
    std::vector<Part> parts;
  };

  // Throws InputError if a list of CPUs is malformed, or they are too many for any machine.
  explicit Layout(const MachineSummary& machine);

  // Equal for two layouts if and only if layout_differences() finds none.
  std::string fingerprint() const;

  CpuMap online;
  std::optional<CpuMap> present;
  std::optional<CpuMap> possible;
  std::optional<bool> smt;
  Level cores;
  Level nodes;
  // Packages, dies, clusters and core types.
  std::vector<Level> others;
  // By name, such as L1d.
  std::map<std::string, Level> caches;
};

// Each is a clause about `other`.
std::vector<std::string> layout_differences(const Layout& reference, const Layout& other);

}  // namespace perfrig::harness
