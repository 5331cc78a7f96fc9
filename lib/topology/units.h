// Sets of online CPUs that share something: a core, a package, a node, a cache.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "perfrig/cpumap/cpu_map.h"

namespace perfrig {

// A CPU's file that names a set.
struct Witness {
  Cpu cpu{};
  std::string path;
};

struct Unit {
  // Only those online. Empty for a node that has none.
  CpuMap cpus;
  // The kernel's number for it, which need not be unique. Absent if it gives none, or -1.
  std::optional<int> id;
  // As perf prints it (S0, S0-D0, S0-D0-CLS0, S0-D0-C0, N0), but unique: where the kernel's numbers
  // repeat or are missing, positions stand in for them. For a core type, its name.
  std::string label;
  // In ascending order of CPU. On a consistent machine, one for each of `cpus`. A node, or a core
  // type that one file lists, has that file alone.
  std::vector<Witness> witnesses;
};

// The units of one kind, in the order of their first witnesses; nodes are in the order of their
// ids. On a machine that contradicts itself they may overlap.
class Units {
 public:
  // Unknown.
  Units() = default;
  Units(std::vector<Unit> units, bool known);

  // Whether these are all that there are. If not, there may still be some.
  bool known() const { return known_; }
  std::optional<std::size_t> count() const { return known_ ? std::optional(size()) : std::nullopt; }

  std::size_t size() const { return units_.size(); }
  bool empty() const { return units_.empty(); }
  auto begin() const { return units_.begin(); }
  auto end() const { return units_.end(); }
  const Unit& operator[](std::size_t index) const { return units_[index]; }

  // The unit that `cpu`'s own file names, or else the first that has it. Both take constant time.
  std::optional<std::size_t> index_of(Cpu cpu) const;
  const Unit* find(Cpu cpu) const;

 private:
  std::vector<Unit> units_;
  // By CPU number: one more than the unit's position, or 0.
  std::vector<std::uint32_t> by_cpu_;
  bool known_ = false;
};

}  // namespace perfrig
