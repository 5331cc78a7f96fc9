#include "harness/check/machine/workloads.h"

#include "harness/compare/probes/all_open.h"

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

bool kernel_opens(const LiveMachine& machine, const std::vector<Event>& events,
                  const Target& target, Opening opening) {
  return try_to_open(machine, events, target, opening).status(0).state == EventStatus::State::kOpen;
}

std::vector<Reading> count_during(Counters counters, const std::function<void()>& work) {
  counters.enable();
  work();
  counters.disable();
  const Readings& all = counters.read();
  std::vector<Reading> readings(all.events());
  for (std::size_t n = 0; n < readings.size(); ++n) readings[n] = all.at(n, 0).value_or(Reading{});
  return readings;
}

}  // namespace perfrig::harness::machine_checks
