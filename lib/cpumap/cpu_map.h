// A sorted set of CPU numbers, of any size.
#pragma once

#include <compare>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "perfrig/cpumap/cpu.h"

namespace perfrig {

class CpuMap {
 public:
  // The highest number that parse() takes: 128 times what Linux supports, and low enough that no
  // list can exhaust memory.
  static constexpr int kHighestNumber = (1 << 20) - 1;

  CpuMap() = default;
  // In any order; duplicates collapse.
  explicit CpuMap(std::vector<Cpu> cpus);
  static CpuMap of(std::initializer_list<int> numbers);
  // CPUs 0 to count-1.
  static CpuMap first(std::size_t count);
  // A list such as "0-3,8", which may be empty. Throws ParseError.
  static CpuMap parse(std::string_view list);

  std::size_t size() const { return cpus_.size(); }
  bool empty() const { return cpus_.empty(); }
  auto begin() const { return cpus_.begin(); }
  auto end() const { return cpus_.end(); }
  Cpu front() const { return cpus_.front(); }
  Cpu back() const { return cpus_.back(); }
  Cpu operator[](CpuIndex index) const { return cpus_[position(index)]; }

  std::optional<CpuIndex> index_of(Cpu cpu) const;
  bool contains(Cpu cpu) const { return index_of(cpu).has_value(); }
  bool is_subset_of(const CpuMap& other) const;
  // The lowest `count` CPUs, or all if there are fewer.
  CpuMap lowest(std::size_t count) const;

  // The shortest list that parse() reads back.
  std::string to_string() const;

  friend auto operator<=>(const CpuMap&, const CpuMap&) = default;

 private:
  std::vector<Cpu> cpus_;
};

CpuMap merge(const CpuMap& a, const CpuMap& b);
CpuMap intersect(const CpuMap& a, const CpuMap& b);
// The CPUs of `a` that are not in `b`.
CpuMap subtract(const CpuMap& a, const CpuMap& b);

}  // namespace perfrig
