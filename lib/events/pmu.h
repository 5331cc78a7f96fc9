// One PMU, as bus/event_source/devices describes it, and the named events that it can count.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "perfrig/events/event.h"

namespace perfrig {

struct Pmu {
  std::string name;
  std::uint32_t type = 0;
  // Its `cpumask` or `cpus`, if it has one.
  std::optional<CpuMap> cpus;
  // It has a `cpumask`: it counts for a package or the like, and cannot follow a task.
  bool uncore = false;
  // It counts the generic hardware, cache and raw events.
  bool core = false;
};

// A name for some terms: a file in a PMU's `events/`, or an entry of a metric file.
struct EventDefinition {
  // Matched in any letter case.
  std::string name;
  // Matched as by pmu_matches(). Empty for every core PMU.
  std::string pmu;
  // Such as "event=0x3c,umask=1", by the names in the PMU's `format/`. A term of 0 that the PMU
  // lacks is dropped, and so is `period`.
  std::string terms;
  std::string unit;
  double scale = 1;
  bool per_package = false;
  bool snapshot = false;
  // In cycles. It is the event's value under the modifier R.
  std::optional<double> mean_latency;
  // A regular expression. If set, a PMU with another `identifier` does not have the event.
  std::string compat;
  // Why its entry was not understood. Such an event is refused when it is used.
  std::string fault;
};

// Whether `pattern` names the PMU: "uncore_imc_0" answers to itself, "imc_0", "uncore_imc", "imc"
// and shell patterns such as "imc_*".
bool pmu_matches(std::string_view pattern, std::string_view pmu);

// Where a term's value goes: a file of `format/`, such as "config:0-7,32-35".
struct FormatField {
  std::uint64_t Event::*word = &Event::config;
  std::uint64_t mask = ~std::uint64_t{0};

  static std::optional<FormatField> parse(std::string_view text);
  // For "config" and "config1" to "config4".
  static std::optional<FormatField> whole_word(std::string_view name);
  std::uint64_t largest() const;
  // Spreads the bits of `value` over the mask, lowest first. Fields may overlap, so it clears none.
  void store(Event& event, std::uint64_t value) const;
};

}  // namespace perfrig
