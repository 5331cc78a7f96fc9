// One event: what to ask the kernel for, and how to present its count.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "perfrig/cpumap/cpu_map.h"

namespace perfrig {

// An event that the tool measures itself; the kernel never sees it.
enum class ToolEvent { kDuration, kUserTime, kSystemTime };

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

  friend bool operator==(const Event&, const Event&) = default;
};

}  // namespace perfrig
