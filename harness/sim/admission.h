// Which PMU takes an event, and which refuses it.
#pragma once

#include <linux/perf_event.h>

#include <optional>
#include <vector>

#include "harness/sim/sim_pmu.h"

namespace perfrig::harness {

// An event as its PMU understands it, so that `cycles` and `cpu/event=0x3c/` are one.
struct KnownEvent {
  const SimPmu* pmu = nullptr;
  EventCode code;
  Role role = Role::kOther;

  bool is(const KnownEvent& other) const { return pmu == other.pmu && code == other.code; }
};

struct Admission {
  // The errno, or 0.
  int refusal = 0;
  KnownEvent event;
};

// The event that `code` means on this CPU, or in a thread that may run on any.
Admission identify(const std::vector<SimPmu>& pmus, const EventCode& code, std::optional<Cpu> cpu);

// Whether one of `codes` means this event.
bool is_among(const KnownEvent& event, const std::vector<EventCode>& codes,
              const std::vector<SimPmu>& pmus);

// The errno with which a PMU refuses the rest of the attribute, or 0.
int pmu_refusal(const SimPmu& pmu, const perf_event_attr& attr, bool follows_thread);

}  // namespace perfrig::harness
