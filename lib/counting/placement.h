// Which CPU stands for an uncore PMU. Its `cpumask` names one CPU of each package, die or cache,
// but the kernel takes the event on any CPU there, and the CPU decides the row that gets its count.
#pragma once

#include <string_view>

#include "perfrig/events/catalogue.h"
#include "perfrig/events/event_list.h"
#include "perfrig/topology/topology.h"

namespace perfrig {

// Moves each uncore event to the CPUs of `requested`: one for each part of the machine that has any
// of them, so that no counter is read twice. Without this, a target that lacks the CPUs of the
// `cpumask` does not count the event.
void place_uncore_events(EventList& events, const CpuMap& requested, const Topology& topology,
                         const Sysfs& sysfs);

// Under sub-NUMA clustering, Granite Rapids' cache and memory boxes each serve one node, though
// every `cpumask` names the package's first CPU. Moves their events to a CPU of that node. `cpuid`
// is as in MetricFacts; on any other processor nothing changes.
void place_boxes_in_nodes(EventList& events, EventCatalogue& catalogue, const Topology& topology,
                          std::string_view cpuid);

}  // namespace perfrig
