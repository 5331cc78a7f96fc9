// Known workloads, run on a live kernel and judged. To add one, write a WORKLOAD_CHECK in the file
// of its topic.
#pragma once

#include <ctime>

#include "harness/check/framework/definition.h"
#include "harness/check/machine/counted_loop.h"
#include "harness/check/machine/hardware/event_pages.h"
#include "harness/check/machine/judges.h"
#include "harness/compare/probes/pinning.h"
#include "perfrig/counting/counters.h"
#include "perfrig/kernel/sysfs.h"

// The body has `machine`.
#define WORKLOAD_CHECK(topic, ...) PERFRIG_CHECK((const LiveMachine& machine), topic, __VA_ARGS__)

namespace perfrig::harness::machine_checks {

bool nmi_watchdog_is_on();

struct LiveMachine {
  Kernel& kernel;
  const Sysfs& sysfs;
  std::string interrupts = "/proc/interrupts";
  std::function<void(std::uint64_t turns)> loop = run_counted_loop;
  std::function<std::unique_ptr<EventPages>(int fd, std::size_t ring_pages)> map = map_event;
  bool nmi_watchdog = nmi_watchdog_is_on();
  // That try CPUs at once; 1 for a kernel that takes one call at a time.
  std::size_t most_threads = 1024;
  RetryLimits retries{4, std::chrono::steady_clock::now() + std::chrono::seconds(6)};
};

using Workload = CheckDefinition<const LiveMachine&>;

// The topics, each in a file of its own, in the order in which they run.
#define PERFRIG_WORKLOAD_TOPICS \
  software_workloads, namespace_workloads, hardware_workloads, mapped_workloads, uncore_workloads
extern std::vector<Workload> PERFRIG_WORKLOAD_TOPICS;

Access probe_access(const LiveMachine& machine);

// Retries `attempt`, which does nothing that can go wrong but use counters. One that opens and then
// cannot be used is a failure.
Judgement measure(const LiveMachine& machine, const std::function<Judgement()>& attempt);

// The calling thread alone.
inline const Target kThisThread{.threads = {0}};

// Each event on its own, or all as one group with one read. Throws Unavailable if the kernel
// refuses one.
enum class Opening { kSingly, kAsGroup };
Counters open_all(const LiveMachine& machine, const std::vector<Event>& events,
                  const Target& target = kThisThread, Opening opening = Opening::kSingly);

// What the kernel makes of the first of them. Both throw Unavailable if this user may not count.
EventStatus status_of(const LiveMachine& machine, const std::vector<Event>& events);
bool kernel_opens(const LiveMachine& machine, const std::vector<Event>& events,
                  const Target& target = kThisThread, Opening opening = Opening::kSingly);

// What each of a thread's events counts during `work`.
std::vector<Reading> count_during(Counters& counters, const std::function<void()>& work);

inline std::chrono::nanoseconds time_on(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace perfrig::harness::machine_checks
