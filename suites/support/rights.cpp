#include <fmt/format.h>

#include "perfrig/counting/counters.h"
#include "perfrig/support/error.h"
#include "suites/support/support.h"

namespace perfrig::harness {

std::optional<std::string> why_not_cpu_wide(std::size_t cpus) {
  CpuMap allowed;
  linux_kernel().get_affinity(allowed);
  if (allowed.size() < cpus) return fmt::format("needs {} CPUs, and has {}", cpus, allowed.size());
  EventList events;
  events.add({.name = "dummy", .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY});
  try {
    const Counters counters(events, {.cpus = allowed.lowest(1)});
    if (counters.status(0).state != EventStatus::State::kOpen) return counters.status(0).reason;
  } catch (const Unavailable& error) {
    return error.what();
  }
  return std::nullopt;
}

}  // namespace perfrig::harness
