// Puts metrics' events on an event list, and binds each metric to its own. A binding is a position
// in the list and never a search by name, so order, repeats and subsets cannot confuse it.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "perfrig/events/catalogue.h"
#include "perfrig/events/event_list.h"
#include "perfrig/metrics/resolve.h"

namespace perfrig {

struct BoundEvent {
  // Its positions in the event list, one for each PMU that counts it.
  std::vector<std::size_t> positions;
  // Brings a tool event's nanoseconds to seconds.
  double divisor = 1;
};

struct BoundMetric {
  ResolvedMetric metric;
  // One for each of the metric's `events`, then of its `threshold_events`. No counter is spent on
  // a threshold: such an event has no position unless another metric needs it.
  std::vector<BoundEvent> events;
};

// Appends to `list` a weak group for each metric, larger metrics first; a metric shares an earlier
// group that holds all its events. Tool events and those of metrics that may not group are single,
// and shared. The result is in the order of `metrics`. Throws InputError, naming the metric, for an
// event that the catalogue lacks.
std::vector<BoundMetric> plan_metrics(std::vector<ResolvedMetric> metrics,
                                      EventCatalogue& catalogue, EventList& list);

// All of `-M`: defines the model's events, answers has_event() from the catalogue, selects, plans.
// A metric that cannot be counted here gets a `fault`, which is thrown only if an item of the
// selection has no other metric. perf's default metrics, and a hybrid model's over core events,
// come once for each kind of core.
std::vector<BoundMetric> plan_metrics(const MetricModel& model, std::string_view selection,
                                      MetricFacts facts, EventCatalogue& catalogue,
                                      EventList& list);

// The same for one kind of core, if `core_pmu` names it: the other kinds' metrics are left out.
std::vector<BoundMetric> plan_metrics(const MetricModel& model, std::string_view selection,
                                      MetricFacts facts, EventCatalogue& catalogue, EventList& list,
                                      const std::string& core_pmu);

// `counts` has one CPU's, core's or other unit's count for each position in the event list, and
// nothing where the event is unsupported or was not counted. Formulas are written for counts that
// are corrected for multiplexing but not multiplied by Event::scale. Tool events are nanoseconds.
MetricValue evaluate_metric(const BoundMetric& bound,
                            std::span<const std::optional<double>> counts);

// `sites` says of how many CPUs or threads each count is the sum, for aggr_nr(); else it is one.
MetricValue evaluate_metric(const BoundMetric& bound, std::span<const std::optional<double>> counts,
                            std::span<const std::size_t> sites);

}  // namespace perfrig
