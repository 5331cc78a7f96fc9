// perf's event syntax: from "{cycles:u,cpu/event=0x3c,name=clk/}:W,sched:sched_switch" to events.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "perfrig/events/catalogue.h"
#include "perfrig/events/event_list.h"

namespace perfrig {

// The most bytes that one text may have, and the most events that it may stand for.
inline constexpr std::size_t kLongestEventText = std::size_t{1} << 20;
inline constexpr std::size_t kMostEvents = 65536;

// The events and groups of one -e option. Throws ParseError, with the nearest known name, and
// Unavailable for a tracepoint where tracefs cannot be read.
EventList parse_events(std::string_view text, EventCatalogue& catalogue);
// The same, but an event that several kinds of core have is counted on that of `core_pmu` alone.
EventList parse_events_for(std::string_view text, EventCatalogue& catalogue,
                           std::string_view core_pmu);

// What one written event stands for: an Event on each numbered or hybrid PMU that has it.
using EventInstances = std::vector<Event>;

// One event without braces, such as "INST_RETIRED.ANY:k" or "imc/cas_count_read/"; never empty.
// Where several core PMUs have it and `core_pmu` names one of them, only that one's is given.
// Throws as parse_events() does.
EventInstances resolve_event(std::string_view text, EventCatalogue& catalogue,
                             std::string_view core_pmu = {});

// Whether resolve_event() would succeed. That the kernel will open the event is another matter.
bool has_event(std::string_view text, EventCatalogue& catalogue, std::string_view core_pmu = {});

// Adds `members` as one group, or as one for each PMU where they span several, with tool events
// outside. Gives each member's positions in the list, and its instances on numbered PMUs a merge
// key.
std::vector<std::vector<std::size_t>> add_event_group(EventList& list,
                                                      std::vector<EventInstances> members,
                                                      bool weak = false);

}  // namespace perfrig
