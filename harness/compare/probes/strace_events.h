// Follows descriptors and affinity masks through a strace log, to tell what a program did to its
// perf events and from where. Threads share descriptors; children inherit them and the mask.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "harness/compare/probes/strace_log.h"
#include "harness/sim/phase_rule.h"
#include "perfrig/cpumap/cpu_map.h"

namespace perfrig::harness {

// One successful perf_event_open.
struct TracedEvent {
  // Absent for "any CPU".
  std::optional<Cpu> cpu;
  // The index of its group's leader, which is its own if it was opened without one.
  std::size_t leader = 0;
};

enum class EventAction { kOpen, kEnable, kDisable, kRead, kClose };

// One successful call. A child that closes an inherited copy of a descriptor makes none.
struct EventOperation {
  EventAction action = EventAction::kOpen;
  // An index into EventTrace::events.
  std::size_t event = 0;
  pid_t thread = 0;
  // The thread's, at that moment.
  CpuMap affinity;
  // The event has a CPU and the thread was not pinned to it. The log cannot tell where a thread
  // with a wider mask happened to be.
  bool remote = false;
  std::size_t line = 0;
};

struct EventTrace {
  std::vector<TracedEvent> events;
  std::vector<EventOperation> operations;
  // By thread.
  std::map<pid_t, CpuMap> last_affinity;
  // Of each of the log's calls, for the phase rule.
  std::vector<CallRole> roles;
};

// `affinity` is the mask that the traced command started with.
EventTrace follow_events(const StraceLog& log, const CpuMap& affinity);

}  // namespace perfrig::harness
