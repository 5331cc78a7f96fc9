// One PMU of a simulated machine: what sysfs says of it, and what only its driver knows.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "perfrig/cpumap/cpu_map.h"
#include "perfrig/kernel/sysfs.h"

namespace perfrig::harness {

// What perf_event_attr says about which event it means.
struct EventCode {
  std::uint32_t type = 0;
  std::uint64_t config = 0;
  std::uint64_t config1 = 0;
  std::uint64_t config2 = 0;
  std::uint64_t config3 = 0;
  std::uint64_t config4 = 0;

  friend auto operator<=>(const EventCode&, const EventCode&) = default;
};

// The events that have a counter of their own, or a rate that others depend on.
enum class Role : std::uint8_t {
  kCycles,
  kInstructions,
  kReferenceCycles,
  kSlots,
  kRetiring,
  kBadSpeculation,
  kFrontendBound,
  kBackendBound,
  kHeavyOperations,
  kBranchMispredicts,
  kFetchLatency,
  kMemoryBound,
  kBranches,
  kBranchMisses,
  kCacheReferences,
  kCacheMisses,
  kTimeStamp,
  kOther,
};

constexpr bool is_topdown(Role role) {
  return role >= Role::kRetiring && role <= Role::kMemoryBound;
}

struct SimPmu {
  enum class Kind : std::uint8_t {
    // Its events need no counter and may join any group: software, tracepoints, msr.
    kSoftware,
    kCore,
    // It counts for a package or the like, on the CPUs of its cpumask, and cannot follow a task.
    kUncore,
  };

  std::string name;
  std::uint32_t type = 0;
  Kind kind = Kind::kSoftware;
  // A core PMU's CPUs, if not all; or an uncore PMU's cpumask.
  CpuMap cpus;
  // Its general counters. None if its events never compete, as those of `power`.
  std::optional<std::size_t> counters;
  // The events that have a fixed counter. Only cycles and instructions can use a general one too.
  std::vector<Role> fixed;
  // Slots in a cycle.
  std::uint64_t width = 4;
  // The bits of a config that its format names. The others are ignored.
  std::uint64_t config_mask = ~std::uint64_t{0};
  // By config, every event that sysfs names.
  std::map<std::uint64_t, Role> roles;
  // Whether it refuses any other.
  bool only_named = false;
  // The config behind each PERF_COUNT_HW_*.
  std::map<std::uint64_t, std::uint64_t> generic;
  // By config, what an event counts in a thousand cycles.
  std::map<std::uint64_t, std::uint64_t> per_thousand_cycles;
  // Whether a generic event may name this PMU in the upper half of its config.
  bool extended_types = true;
  bool needs_exclude_guest = false;
  // x86 only, which refuses precise_ip without sampling: with EOPNOTSUPP above this level.
  std::optional<int> max_precise;
  // Whether it refuses every exclude_ bit.
  bool counts_all_modes = false;
  // Uncore only: whether any CPU that a counter counts for can read it without an IPI.
  bool local_reads = false;
  // Uncore only: for each CPU, the one of the cpumask that counts for it. Boxes share one map.
  std::shared_ptr<const std::map<Cpu, Cpu>> homes;

  bool has_fixed(Role role) const { return std::ranges::find(fixed, role) != fixed.end(); }
  // Whether the event is a share of the slots counter, and so opens only in a group under it.
  bool needs_slots(Role role) const { return is_topdown(role) && has_fixed(Role::kSlots); }
  bool covers(Cpu cpu) const { return kind != Kind::kCore || cpus.empty() || cpus.contains(cpu); }
  Cpu home_of(Cpu cpu) const { return homes && homes->contains(cpu) ? homes->at(cpu) : cpu; }
};

// The PMUs of a snapshot, and those that every kernel has. Throws InputError, naming the file.
std::vector<SimPmu> read_pmus(const Sysfs& sysfs);

// What `event`, as `stat -e` takes it, stands for on each PMU that has it. Throws InputError.
std::vector<EventCode> event_codes(std::string_view event, const Sysfs& sysfs);

}  // namespace perfrig::harness
