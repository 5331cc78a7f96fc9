#include "harness/check/machine/workloads.h"

#include "harness/compare/probes/all_open.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::machine_checks {
namespace {

Counters try_to_open(const LiveMachine& machine, const std::vector<Event>& events,
                     const Target& target, Opening opening) {
  EventList list;
  if (opening == Opening::kAsGroup) {
    list.add_group(events);
  } else {
    for (const Event& event : events) list.add(event);
  }
  return {std::move(list), target, {.strategy = "grouped"}, machine.kernel};
}

}  // namespace

bool nmi_watchdog_is_on() {
  return trim(try_read_file("/proc/sys/kernel/nmi_watchdog").value_or("")) == "1";
}

Judgement measure(const LiveMachine& machine, const std::function<Judgement()>& attempt) {
  try {
    return with_retries([&](int /*stretch*/) { return attempt(); }, machine.retries);
  } catch (const Error& error) {
    // Each kind of Error has an ending of its own.
    if (typeid(error) != typeid(Error)) throw;
    return {Result::kFail, error.what(), Check::Cause::kNoAnswer};
  }
}

Counters open_all(const LiveMachine& machine, const std::vector<Event>& events,
                  const Target& target, Opening opening) {
  Counters counters = try_to_open(machine, events, target, opening);
  require_all_open(counters);
  return counters;
}

EventStatus status_of(const LiveMachine& machine, const std::vector<Event>& events) {
  return try_to_open(machine, events, kThisThread, Opening::kSingly).status(0);
}

bool kernel_opens(const LiveMachine& machine, const std::vector<Event>& events,
                  const Target& target, Opening opening) {
  return try_to_open(machine, events, target, opening).status(0).state == EventStatus::State::kOpen;
}

std::vector<Reading> count_during(Counters& counters, const std::function<void()>& work) {
  const Readings earlier = counters.read();
  counters.enable();
  work();
  counters.disable();
  const Readings& later = counters.read();
  std::vector<Reading> readings(later.events());
  for (std::size_t n = 0; n < readings.size(); ++n) {
    const Reading from = earlier.at(n, 0).value_or(Reading{});
    const Reading to = later.at(n, 0).value_or(from);
    readings[n] = {to.value - from.value, to.enabled - from.enabled, to.running - from.running};
  }
  return readings;
}

}  // namespace perfrig::harness::machine_checks
