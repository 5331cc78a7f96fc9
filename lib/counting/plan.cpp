#include "perfrig/counting/plan.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "perfrig/counting/topdown_groups.h"

namespace perfrig {
namespace {

// Each new member walks its group, so open gets slower as groups grow, while enable, read and
// disable get faster. The kernel's own limit is 1,022.
constexpr std::size_t kHiddenGroupSize = 128;

// Events that never compete for a counter lose nothing by going on and off together.
bool can_merge(const Event& event) { return !event.pinned && !needs_a_counter(event); }

// On one CPU a thread's running time tells nothing of multiplexing, so a hardware event's count
// could be short with no sign of it.
bool follows_on_chosen_cpus(const Event& event) {
  return event.chosen_cpus && !event.tool && !event.needs_cpu && !event.cgroup &&
         !needs_a_counter(event);
}

}  // namespace

bool needs_a_counter(const Event& event) {
  return event.type != PERF_TYPE_SOFTWARE && event.type != PERF_TYPE_TRACEPOINT &&
         event.pmu != "msr";
}

std::vector<Site> plan_sites(const EventList& events, const Target& target) {
  const bool cpu_wide = target.threads.empty();
  CpuMap cpus;
  for (const Event& event : events) {
    if (event.tool || (!cpu_wide && !event.needs_cpu)) continue;
    const CpuMap& possible = event.cpus ? *event.cpus : target.cpus;
    if (cpus == possible) continue;
    const CpuMap wanted = cpu_wide ? intersect(possible, target.cpus) : possible;
    cpus = merge(cpus, event.chosen_cpus ? intersect(wanted, *event.chosen_cpus) : wanted);
  }
  std::vector<Site> sites;
  for (const Cpu cpu : cpus) sites.push_back({.cpu = cpu});
  std::set<pid_t> seen;
  for (const pid_t thread : target.threads) {
    if (seen.insert(thread).second) sites.push_back({.thread = thread});
  }
  CpuMap chosen;
  for (const Event& event : events) {
    if (follows_on_chosen_cpus(event)) chosen = merge(chosen, *event.chosen_cpus);
  }
  for (const pid_t thread : seen) {
    for (const Cpu cpu : chosen) sites.push_back({cpu, thread});
  }
  return sites;
}

bool counts_at(const Event& event, const Site& site, const Target& target) {
  if (!site.cpu) return !event.needs_cpu && !event.chosen_cpus && !event.cgroup;
  if (event.chosen_cpus && !event.chosen_cpus->contains(*site.cpu)) return false;
  if (site.thread) return follows_on_chosen_cpus(event);
  if (!target.threads.empty() && !event.needs_cpu) return false;
  return !event.cpus || event.cpus->contains(*site.cpu);
}

std::vector<Batch> plan_batches(EventList& events, const Target& target, PlanOptions options) {
  // The kernel refuses a group read while any child's copy of the group differs from it. That is so
  // for a moment as each child exits, and for the whole life of one that was forked while the group
  // was being opened, which a thread that is already running may do.
  if (target.inherit && !target.threads.empty()) {
    options.merge = false;
    const auto is_another = [](pid_t thread) { return thread != 0; };
    if (!target.enable_on_exec && std::ranges::any_of(target.threads, is_another))
      options.group_read = false;
  }
  std::vector<Batch> batches;
  // For each kind of mergeable event, the batch that takes the next one.
  using Kind = std::tuple<std::uint32_t, bool, std::optional<CpuMap>, std::optional<CpuMap>,
                          std::optional<Cgroup>>;
  std::map<Kind, std::size_t> filling;
  for (const EventGroup& group : events.groups()) {
    Batch batch{.kind = group.weak ? Batch::Kind::kWeak : Batch::Kind::kStrong};
    for (std::size_t event = group.first; event < group.first + group.size; ++event) {
      if (!events[event].tool) batch.events.push_back(event);
    }
    if (batch.events.empty()) continue;
    const Event& first = events[group.first];
    if (options.merge && group.size == 1 && can_merge(first)) {
      const auto [entry, is_new] = filling.try_emplace(
          {first.type, first.needs_cpu, first.cpus, first.chosen_cpus, first.cgroup},
          batches.size());
      if (!is_new && batches[entry->second].events.size() < kHiddenGroupSize) {
        batches[entry->second].events.push_back(group.first);
        batches[entry->second].kind = Batch::Kind::kHidden;
        continue;
      }
      entry->second = batches.size();
    }
    batches.push_back(std::move(batch));
  }
  gather_topdown(batches, events);
  for (Batch& batch : batches) {
    batch.group_read = options.group_read && batch.events.size() > 1;
    batch.by_id = options.by_id;
  }
  return batches;
}

}  // namespace perfrig
