// A machine's online CPUs and their units. What a snapshot does not say is absent.
#pragma once

#include <optional>

namespace perfrig::harness {

struct MachineSummary {
  int cpus = 0;
  std::optional<int> cores;
  std::optional<int> dies;
  std::optional<int> packages;
  std::optional<int> nodes;
  std::optional<int> caches;
  std::optional<bool> smt;
  std::optional<bool> core_wide;
};

}  // namespace perfrig::harness
