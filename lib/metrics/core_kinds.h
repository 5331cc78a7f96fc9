// On a hybrid machine, gives each kind of core its own copy of the metrics that perf shows so.
#pragma once

#include <vector>

#include "perfrig/metrics/resolve.h"

namespace perfrig {

// Whether it is in Default, Default2 or the like: one of what perf shows when no event is named.
bool is_default_metric(const Metric& metric);

// Copies a metric that has no PMU but an event on several kinds of core, for each kind that has all
// its core events. That is done for a default or topdown metric, and for a hybrid model's that
// counts nothing else but time. Any other stays one, over the sum of the kinds. If `only` names a
// kind, the metrics are that one's alone.
std::vector<ResolvedMetric> for_each_kind_of_core(std::vector<ResolvedMetric> metrics,
                                                  const MetricModel& model,
                                                  EventCatalogue& catalogue,
                                                  const std::string& only);

}  // namespace perfrig
