// What a formula takes as constant: facts about the machine, and about what is being counted.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "perfrig/cpumap/cpu_map.h"
#include "perfrig/kernel/sysfs.h"

namespace perfrig {

struct MetricFacts {
  // By the names of formula_literals(). One that is absent is unknown, and so NaN.
  std::map<std::string, double> literals;
  // Is given an event and the metric's PMU. If unset, no event exists.
  std::function<bool(const std::string& event, const std::string& pmu)> has_event;
  // An arm64 MIDR such as "0x410fd493", or an x86 id such as "GenuineIntel-6-2A-7".
  std::string cpuid;
  bool nmi_watchdog = false;
  // How many values a `?` takes.
  std::size_t chips = 1;
  std::size_t cores_per_chip = 1;
};

// What the tree says, for counting CPU-wide or not, on the CPUs that the user listed if any.
// Leaves `has_event` unset.
MetricFacts read_metric_facts(const Sysfs& sysfs, bool system_wide,
                              const std::optional<CpuMap>& listed);

// Adds what only the running machine can say: its NMI watchdog, TSC frequency and x86 CPU id.
// PERF_CPUID overrides the id, as it does for perf.
void add_host_facts(MetricFacts& facts);

// The id alone, which costs no topology. `sysfs` gives an Arm's. Empty on other architectures.
std::string host_cpuid(const Sysfs& sysfs);

// strcmp_cpuid_str() and mapfile.csv: a MIDR matches the same part at that revision or a later one.
// Anything else is a regular expression; an x86 one without a stepping matches every stepping.
bool cpuid_matches(std::string_view wanted, std::string_view cpuid);

}  // namespace perfrig
