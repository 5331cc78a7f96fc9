#include "suites/support/floor.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <thread>

#include "harness/compare/strategies/prepared_host.h"
#include "harness/compare/strategies/trial.h"
#include "harness/statistics/interval.h"
#include "harness/statistics/robust.h"
#include "perfrig/kernel/spin.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

double seconds_taken(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Gives whether all opened.
bool open_and_close(const EventList& events, std::size_t group, Cpu cpu) {
  std::vector<int> descriptors;
  descriptors.reserve(events.size());
  for (std::size_t at = 0; at < events.size(); ++at) {
    const bool leads = at % group == 0;
    perf_event_attr attr{.type = events[at].type, .size = sizeof attr, .config = events[at].config};
    attr.disabled = leads;
    descriptors.push_back(linux_kernel().open(
        attr, {.cpu = cpu}, leads ? std::nullopt : std::optional(descriptors[at - at % group])));
  }
  return std::ranges::count_if(descriptors, [](int fd) { return linux_kernel().close(fd) != 0; }) ==
         0;
}

double floor_seconds(const EventList& events, std::size_t group, const CpuMap& cpus) {
  enum class Stage { kStarting, kReady, kWorking, kDone };
  std::atomic stage = Stage::kStarting;
  std::atomic all_opened = true;
  const auto await = [&](Stage wanted) {
    while (stage != wanted) spin_once();
  };
  const auto work_on = [&](Cpu cpu) {
    if (!open_and_close(events, group, cpu)) all_opened = false;
  };
  const std::jthread other([&] {
    PreparedHost::start_on(CpuMap({cpus.back()}));
    stage = Stage::kReady;
    await(Stage::kWorking);
    work_on(cpus.back());
    stage = Stage::kDone;
  });
  PreparedHost::start_on(cpus.lowest(1));
  await(Stage::kReady);
  const double seconds = seconds_taken([&] {
    stage = Stage::kWorking;
    work_on(cpus.front());
    await(Stage::kDone);
  });
  if (!all_opened) throw Error("the floor's events did not open");
  return seconds;
}

double adaptive_seconds(EventList events, const CpuMap& cpus, bool merge) {
  PreparedHost::start_on(cpus);
  return seconds_taken([&] {
    Counters counters(std::move(events), {.cpus = cpus}, {.merge_groups = merge});
    counters.enable();
    counters.read();
    counters.disable();
    counters.close();
  });
}

}  // namespace

FloorRatios adaptive_against_floor(int events, int rounds) {
  const PreparedHost host;
  const CpuMap cpus = host.usable().lowest(2);
  const EventList list = software_events(events);
  // The first run also raises the limit of descriptors, and grows their table.
  adaptive_seconds(list, cpus, true);
  std::map<std::size_t, std::vector<double>> floors;
  std::vector<double> merged(static_cast<std::size_t>(rounds));
  std::vector<double> unmerged = merged;
  for (std::size_t round = 0; round < merged.size(); ++round) {
    unmerged[round] = adaptive_seconds(list, cpus, false);
    for (const std::size_t group : {1U, 16U, 64U, 128U}) {
      floors[group].push_back(floor_seconds(list, group, cpus));
    }
    merged[round] = adaptive_seconds(list, cpus, true);
  }
  const std::vector<double>& fastest = std::ranges::min_element(floors, {}, [](const auto& size) {
                                         return median(size.second);
                                       })->second;
  return {pair_ratios(merged, fastest), pair_ratios(unmerged, fastest)};
}

}  // namespace perfrig::harness
