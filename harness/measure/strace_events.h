// Follows descriptors and affinity masks through a strace log, to tell what a program did to its
// perf events and from where. Threads share descriptors; children inherit them and the mask.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/measure/strace_log.h"
#include "perfrig/cpumap/cpu_map.h"

namespace perfrig::harness {

// One successful perf_event_open.
struct TracedEvent {
  // As strace spells them; strace_field() gives "type", "config", "read_format" or "disabled".
  std::string attributes;
  // Absent for "any CPU".
  std::optional<Cpu> cpu;
  // The task that it counts, where 0 is the opener; absent if it is CPU-wide.
  std::optional<pid_t> task;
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
  bool away = false;
  std::size_t line = 0;
};

// One successful execve.
struct TracedProgram {
  pid_t pid = 0;
  // As strace spells it, without the quotes.
  std::string path;
  // What it started with.
  CpuMap affinity;
};

struct EventTrace {
  std::vector<TracedEvent> events;
  std::vector<EventOperation> operations;
  std::vector<TracedProgram> programs;
  // By thread.
  std::map<pid_t, CpuMap> last_affinity;
};

// `affinity` is the mask that the traced command started with.
EventTrace follow_events(const StraceLog& log, const CpuMap& affinity);

}  // namespace perfrig::harness
