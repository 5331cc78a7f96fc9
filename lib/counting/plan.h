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
    // `slots`, and single events that need it. One that is refused leaves the others counting.
    kTopdown,
  };
  // Positions in the event list.
  std::vector<std::size_t> events;
  Kind kind = Kind::kStrong;
  bool group_read = false;
  // A group read is matched to the members by their ids, not by their order.
  bool by_id = true;
};

struct PlanOptions {
  bool group_read = false;
  bool merge = false;
  bool by_id = true;
};

// False for the events that may join any group. A group's others are all of one PMU.
bool needs_a_counter(const Event& event);

inline bool is_cpu_wide(const Site& site) { return site.cpu && !site.thread; }

// The union of the events' CPUs in ascending order, then the target's threads, then each thread on
// each CPU that an event's `cpu=` names.
std::vector<Site> plan_sites(const EventList& events, const Target& target);

// Whether `event` has a counter at `site`, which is one of plan_sites().
bool counts_at(const Event& event, const Site& site, const Target& target);

// Every event but the tool's own is in one batch. An option is left unused where `target` makes it
// unsafe. Adds to `events` each `slots` that a topdown event lacks.
std::vector<Batch> plan_batches(EventList& events, const Target& target, PlanOptions options);

}  // namespace perfrig
