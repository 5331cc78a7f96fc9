#include "harness/measure/strategies/cell.h"

#include <fmt/core.h>
#include <linux/perf_event.h>

#include <utility>

#include "harness/results/run_file.h"
#include "harness/results/variant.h"

namespace perfrig::harness {

Key SweepCell::key(const Contender& contender, std::string phase, std::string metric) const {
  return {.subject = contender.strategy,
          .on = on,
          .cpus = cpus,
          .events = events,
          .group = group,
          .load = load,
          .phase = std::move(phase),
          .metric = std::move(metric),
          .variant = with_tag(open_enabled ? kOpenedEnabledTag : "", contender.tag)};
}

CountingOptions SweepCell::options(const Contender& contender) const {
  return {.strategy = contender.strategy,
          .merge_groups = contender.tag != kUnmergedTag,
          .open_enabled = open_enabled};
}

EventList SweepCell::event_list() const {
  constexpr std::array<std::pair<const char*, std::uint64_t>, 4> kCycle{
      {{"page-faults", PERF_COUNT_SW_PAGE_FAULTS},
       {"cs", PERF_COUNT_SW_CONTEXT_SWITCHES},
       {"cpu-migrations", PERF_COUNT_SW_CPU_MIGRATIONS},
       {"minor-faults", PERF_COUNT_SW_PAGE_FAULTS_MIN}}};
  EventList list;
  std::vector<Event> members;
  for (int event = 0; event < events; ++event) {
    const auto& [name, config] = kCycle.at(static_cast<std::size_t>(event) % kCycle.size());
    members.push_back({.name = name, .type = PERF_TYPE_SOFTWARE, .config = config});
    if ((event + 1) % group == 0 || event + 1 == events) list.add_group(std::exchange(members, {}));
  }
  return list;
}

std::string SweepCell::describe() const {
  return fmt::format("{}, {} CPUs, {} events in groups of {}, {}", name(on), cpus, events, group,
                     load);
}

}  // namespace perfrig::harness
