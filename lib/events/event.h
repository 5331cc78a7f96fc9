// One event: what to ask the kernel for, and how to present its count.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "perfrig/cpumap/cpu_map.h"

namespace perfrig {

// An event that the tool measures itself; the kernel never sees it.
enum class ToolEvent {
  kDuration,
  kUserTime,
  kSystemTime,
  // Its value is Event::constant, however long and wherever it is counted.
  kConstant,
};

// Whose work counts on a machine that runs guests: the modifiers H and G.
enum class GuestSides {
  // Both, or the host's alone if the PMU takes nothing else.
  kUnsaid,
  kHost,
  kGuest,
  kBoth,
};

// From Ice Lake on, the topdown events are fractions of `slots`, and open only in its group.
enum class TopdownRole { kNone, kSlots, kFraction };

struct Cgroup {
  std::string name;
  // Of its folder in the cgroup file system. It must stay open until the counters are.
  int descriptor = -1;

  friend auto operator<=>(const Cgroup&, const Cgroup&) = default;
};

struct Event {
  std::string name;

  // As in perf_event_attr.
  std::uint32_t type = 0;
  std::uint64_t config = 0;
  std::uint64_t config1 = 0;
  std::uint64_t config2 = 0;
  bool exclude_user = false;
  bool exclude_kernel = false;
  bool exclude_hv = false;
  bool pinned = false;

  // A tracepoint's filter.
  std::string filter;
  std::optional<ToolEvent> tool;

  // The CPUs on which it can count, if not all: its PMU's `cpumask` or `cpus`.
  std::optional<CpuMap> cpus;
  // Its PMU cannot follow a task, so it counts CPU-wide on `cpus` whatever the target is.
  bool needs_cpu = false;

  std::string pmu;
  std::string unit;
  double scale = 1;
  // Every CPU of a package and die reads the same counter.
  bool per_package = false;
  // A level, not a running total: intervals take no delta.
  bool snapshot = false;
  // Events with the same key are one event on several numbered PMUs, and their counts add up.
  std::optional<std::size_t> merge_key;

  std::uint64_t config3 = 0;
  std::uint64_t config4 = 0;
  GuestSides sides = GuestSides::kUnsaid;
  TopdownRole topdown = TopdownRole::kNone;
  // The term `cpu=`: it counts CPU-wide on those of the target's CPUs alone, and for no task.
  std::optional<CpuMap> chosen_cpus;
  // The term `percore`: rows by CPU add up each core's threads.
  bool per_core = false;
  // Only this cgroup's tasks count. The target must be CPUs.
  std::optional<Cgroup> cgroup;
  // For ToolEvent::kConstant: a mean latency, or a fact about the machine. Empty if unknown.
  std::optional<double> constant;
  // If the constant is a fact, its name as a formula's literal, such as "#num_cpus".
  std::string fact;

  friend bool operator==(const Event&, const Event&) = default;
};

}  // namespace perfrig
