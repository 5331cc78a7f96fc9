// Short ways to say events, and to run a test under every strategy.
#pragma once

#include "perfrig/counting/strategy.h"
#include "perfrig/events/event_list.h"
#include "perfrig/kernel/kernel.h"
#include "suites/support/support.h"

namespace perfrig::harness {

inline Event software_event(std::uint64_t config, std::optional<CpuMap> cpus = {}) {
  return {.name = "sw" + std::to_string(config),
          .type = PERF_TYPE_SOFTWARE,
          .config = config,
          .cpus = std::move(cpus)};
}

inline Event hardware_event(std::uint64_t config) {
  return {.name = "hw" + std::to_string(config), .type = PERF_TYPE_HARDWARE, .config = config};
}

inline EventList singles(const std::vector<Event>& events) {
  EventList list;
  for (const Event& event : events) list.add(event);
  return list;
}

inline EventList one_group(std::vector<Event> events, bool weak = false) {
  EventList list;
  list.add_group(std::move(events), weak);
  return list;
}

// `count` software events with configs from 0.
inline std::vector<Event> software_events(std::size_t count) {
  std::vector<Event> events;
  events.reserve(count);
  for (std::size_t config = 0; config < count; ++config) events.push_back(software_event(config));
  return events;
}

}  // namespace perfrig::harness

// The parameter of `Suite` is a strategy's name.
#define FOR_EVERY_STRATEGY(Suite)                                                   \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(::perfrig::strategy_names()), \
                           [](const auto& test) { return test.param; })
