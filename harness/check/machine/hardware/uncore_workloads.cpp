// Whether the counters outside the cores move. Only a clock or energy is sure to, so a PMU that
// names neither is left out.
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "harness/check/machine/hardware/core_pmu.h"
#include "harness/check/machine/hardware/hardware_judges.h"
#include "perfrig/events/parser.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness::machine_checks {

std::vector<Workload> uncore_workloads;

namespace {

// "uncore_imc" for "uncore_imc_3".
std::string family_of(const std::string& pmu) {
  const std::size_t last = pmu.find_last_not_of("0123456789");
  return last != std::string::npos && last > 0 && pmu[last] == '_' ? pmu.substr(0, last) : pmu;
}

// Every package draws power. A memory channel may be empty, a link unused and a device asleep.
UncoreCounts::Moves expected_of(const std::string& family) {
  using enum UncoreCounts::Moves;
  if (family == "power") return kEverywhere;
  const bool in_use = family == "uncore_imc" || family == "uncore_clock" || family == "arm_cmn";
  return in_use ? kSomewhere : kPerhaps;
}

std::optional<Event> moving_event(const Pmu& pmu, EventCatalogue& catalogue) {
  for (const char* name : {"energy-pkg", "clockticks", "dtc_cycles", "cycles", "cpu_cycles"}) {
    const std::string text = pmu.name + "/" + name + "/";
    if (catalogue.alias(pmu, name) && has_event(text, catalogue)) {
      return resolve_event(text, catalogue).front();
    }
  }
  return std::nullopt;
}

Judgement try_uncore(const LiveMachine& machine, const std::vector<Event>& events,
                     std::set<std::string> untried) {
  EventList list;
  for (const Event& event : events) list.add(event);
  Counters counters(std::move(list), {.cpus = online_cpus(machine.sysfs)}, {.strategy = "grouped"},
                    machine.kernel);
  counters.enable();
  // Energy is updated about once a millisecond.
  const auto end = machine.kernel.now() + std::chrono::milliseconds(50);
  while (machine.kernel.now() < end) machine.loop(1'000'000);
  counters.disable();
  const Readings& readings = counters.read();

  std::map<std::string, UncoreCounts> families;
  for (std::size_t n = 0; n < events.size(); ++n) {
    const std::string family = family_of(events[n].pmu);
    untried.insert(family);
    for (std::size_t site = 0; site < readings.sites().size(); ++site) {
      const std::optional<Reading>& reading = readings.at(n, site);
      if (!reading || reading->running == 0) continue;
      UncoreCounts& counts =
          families.try_emplace(family, UncoreCounts{family, expected_of(family)}).first->second;
      counts.moved[readings.sites()[site].cpu.value()] |= reading->value > 0;
    }
  }
  std::vector<UncoreCounts> tried;
  tried.reserve(families.size());
  for (auto& [family, counts] : families) {
    untried.erase(family);
    tried.push_back(std::move(counts));
  }
  return judge_uncore(tried, {untried.begin(), untried.end()});
}

WORKLOAD_CHECK(uncore_workloads, "uncore-counters", {}, "Uncore clocks and energy move") {
  EventCatalogue catalogue(machine.sysfs);
  std::vector<Event> events;
  std::set<std::string> untried;
  for (const std::string& name : catalogue.pmu_names()) {
    for (const Pmu* pmu : catalogue.pmus(name)) {
      if (!pmu->uncore || pmu->core) continue;
      if (std::optional<Event> event = moving_event(*pmu, catalogue)) {
        events.push_back(*std::move(event));
      } else {
        untried.insert(family_of(name));
      }
    }
  }
  if (events.empty() && untried.empty()) machine_lacks("the kernel lists no uncore PMU");
  if (events.empty()) return judge_uncore({}, {untried.begin(), untried.end()});
  return measure(machine, [&] { return try_uncore(machine, events, untried); });
}

}  // namespace

}  // namespace perfrig::harness::machine_checks
