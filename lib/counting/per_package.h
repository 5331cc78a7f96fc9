// Every CPU of a package reports the same per-package counter, which must be added up only once.
#pragma once

#include "perfrig/counting/readings.h"
#include "perfrig/events/event_list.h"
#include "perfrig/topology/topology.h"

namespace perfrig {

// Leaves one reading of each per-package event in each die or package: that of the lowest CPU on
// which it ran. A CPU in `lost` saw only a part, and is the last resort. The choice can differ from
// one interval to the next, so take the delta first. CPUs of no known package are taken as one.
void drop_package_duplicates(Readings& readings, const EventList& events, const Topology& topology,
                             const CpuMap& lost = {});

}  // namespace perfrig
