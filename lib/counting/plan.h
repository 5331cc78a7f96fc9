// Which counters there are to be: the sites, and the groups that the kernel is asked for.
#pragma once

#include <vector>

#include "perfrig/counting/request.h"
#include "perfrig/events/event_list.h"
#include "perfrig/kernel/kernel.h"

namespace perfrig {

// A group as the kernel sees it. The first event is the leader.
struct Batch {
  enum class Kind {
    // The user's group, or a single event: all of it counts, or none.
    kStrong,
    kWeak,
    // Single events that the plan merged. Nothing that the user sees may depend on it.
    kHidden,
  };
  // Positions in the event list.
  std::vector<std::size_t> events;
  Kind kind = Kind::kStrong;
  bool group_read = false;
};

struct PlanOptions {
  bool group_read = false;
  bool merge = false;
};

// The union of the events' CPUs in ascending order, then the target's threads.
std::vector<Site> plan_sites(const EventList& events, const Target& target);

// Whether `event` has a counter at `site`, which is one of plan_sites().
bool counts_at(const Event& event, const Site& site, const Target& target);

// Every event but the tool's own is in one batch. An option is left unused where `target` makes it
// unsafe.
std::vector<Batch> plan_batches(const EventList& events, const Target& target, PlanOptions options);

}  // namespace perfrig
