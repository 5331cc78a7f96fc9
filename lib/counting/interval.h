// What was counted between two read passes.
#pragma once

#include "perfrig/counting/readings.h"
#include "perfrig/events/event_list.h"

namespace perfrig {

// `later` less `earlier`, site by site: values and both times, so that each interval is scaled by
// its own share of running time. A snapshot event keeps its later value. Both must be raw readings
// of the same counters, but `earlier` may be empty, for the start.
Readings readings_between(const Readings& earlier, const Readings& later, const EventList& events);

}  // namespace perfrig
