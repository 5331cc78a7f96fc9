#include "perfrig/metrics/plan.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <map>
#include <utility>

#include "perfrig/events/parser.h"
#include "perfrig/metrics/core_kinds.h"
#include "perfrig/metrics/event_name.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

// Intel's topdown-* events are shares of `slots`, and open only in a group that it leads.
bool is_slots_event(const std::string& name) {
  const std::string lower = to_lower(name);
  const auto parts = split(std::string_view(lower).substr(0, lower.find(':')), '/');
  const std::string_view event = parts[parts.size() > 1 ? 1 : 0];
  return event == "slots" || event == "topdown.slots";
}

bool is_topdown_event(const std::string& name) { return contains(to_lower(name), "topdown-"); }

class MetricPlanner {
 public:
  MetricPlanner(EventCatalogue& catalogue, EventList& list) : catalogue_(catalogue), list_(list) {}

  // Gives the bindings of the metric's `events`. Throws InputError before it adds any.
  std::vector<BoundEvent> place(const ResolvedMetric& metric) {
    const auto& names = metric.events;
    const bool has_slots = std::any_of(names.begin(), names.end(), is_slots_event);
    std::vector<std::size_t> ids;
    std::vector<std::size_t> together;
    for (const std::string& name : names) {
      ids.push_back(identify(metric, name));
      if (known_[ids.back()].instances.front().tool) continue;
      if (is_slots_event(name)) {
        together.insert(together.begin(), ids.back());
      } else if (metric.grouped || (has_slots && is_topdown_event(name))) {
        together.push_back(ids.back());
      }
    }
    const Group* group = together.empty() ? nullptr : &group_for(together, metric.grouped);
    std::sort(together.begin(), together.end());
    std::vector<BoundEvent> bound;
    for (const std::size_t id : ids) {
      const bool inside =
          group != nullptr && std::binary_search(together.begin(), together.end(), id);
      bound.push_back(bind(id, inside ? *group : group_for({id}, false)));
    }
    return bound;
  }

  // Any copy of the event that is being counted.
  BoundEvent borrow(const ResolvedMetric& metric, const std::string& name) const {
    const auto id = ids_.find({metric.pmu, event_name_key(name)});
    if (id == ids_.end() || known_[id->second].groups.empty()) return {};
    return bind(id->second, *known_[id->second].groups.front());
  }

 private:
  // The positions in the list of each member, by its id.
  using Group = std::map<std::size_t, std::vector<std::size_t>>;

  struct KnownEvent {
    EventInstances instances;
    std::vector<const Group*> groups;
    std::string fault;
  };

  std::size_t identify(const ResolvedMetric& metric, const std::string& name) {
    const auto [id, added] = ids_.try_emplace({metric.pmu, event_name_key(name)}, known_.size());
    if (added) known_.push_back(look_up(name, metric.pmu));
    const std::string& fault = known_[id->second].fault;
    if (!fault.empty()) throw InputError("metric '" + metric.name + "': " + fault);
    return id->second;
  }

  KnownEvent look_up(const std::string& name, const std::string& pmu) {
    try {
      return {.instances = resolve_event(name, catalogue_, pmu)};
    } catch (const InputError& error) {
      return {.fault = error.what()};
    }
  }

  const Group& group_for(const std::vector<std::size_t>& members, bool may_be_larger) {
    const std::size_t rarest =
        *std::min_element(members.begin(), members.end(), [this](std::size_t a, std::size_t b) {
          return known_[a].groups.size() < known_[b].groups.size();
        });
    for (const Group* group : known_[rarest].groups) {
      const auto held = [group](std::size_t id) { return group->contains(id); };
      const bool fits = may_be_larger || group->size() == members.size();
      if (fits && std::all_of(members.begin(), members.end(), held)) return *group;
    }
    std::vector<EventInstances> events;
    events.reserve(members.size());
    for (const std::size_t id : members) events.push_back(known_[id].instances);
    auto positions = add_event_group(list_, std::move(events), /*weak=*/members.size() > 1);
    Group& group = groups_.emplace_back();
    for (std::size_t i = 0; i < members.size(); ++i) {
      group[members[i]] = std::move(positions[i]);
      known_[members[i]].groups.push_back(&group);
    }
    return group;
  }

  BoundEvent bind(std::size_t id, const Group& group) const {
    constexpr double kNanosecondsInSecond = 1e9;
    const auto tool = known_[id].instances.front().tool;
    return {group.at(id), tool && tool != ToolEvent::kConstant ? kNanosecondsInSecond : 1};
  }

  EventCatalogue& catalogue_;
  EventList& list_;
  // By the metric's PMU and the event's key, since a bare name on a hybrid machine depends on both.
  std::map<std::pair<std::string, std::string>, std::size_t> ids_;
  std::vector<KnownEvent> known_;
  std::deque<Group> groups_;
};

bool is_same_figure(const ResolvedMetric& a, const ResolvedMetric& b) {
  const auto same = [](const FormulaTerm& x, const FormulaTerm& y) {
    return x.operation == y.operation && x.operands == y.operands && x.name == y.name &&
           x.number == y.number;
  };
  return a.fault.empty() && b.fault.empty() && a.scale == b.scale && a.events == b.events &&
         std::ranges::equal(a.formula, b.formula, same);
}

// Linux's files define some names twice. A mere repeat goes, and any other gets a number.
void tell_namesakes_apart(std::vector<ResolvedMetric>& metrics) {
  struct Namesakes {
    std::size_t first = 0;
    std::size_t count = 1;
  };
  std::map<std::string, Namesakes> by_title;
  std::vector<ResolvedMetric> kept;
  for (ResolvedMetric& metric : metrics) {
    const auto [known, added] = by_title.try_emplace(
        join({metric.name, metric.pmu, metric.choice.modifiers}, "\n"), Namesakes{kept.size()});
    if (!added) {
      if (is_same_figure(kept[known->second.first], metric)) continue;
      metric.name += " (" + std::to_string(++known->second.count) + ")";
    }
    kept.push_back(std::move(metric));
  }
  metrics = std::move(kept);
}

// A metric that cannot be placed gets a fault, of which `most_faults` are borne.
std::vector<BoundMetric> place_metrics(std::vector<ResolvedMetric> metrics,
                                       EventCatalogue& catalogue, EventList& list,
                                       std::size_t most_faults) {
  std::vector<BoundMetric> bound;
  // By the number of events that need a counter, falling, and then by position.
  std::vector<std::pair<std::ptrdiff_t, std::size_t>> order;
  for (ResolvedMetric& metric : metrics) {
    const auto tools =
        std::count_if(metric.events.begin(), metric.events.end(), is_tool_event_name);
    order.emplace_back(tools - std::ssize(metric.events), bound.size());
    bound.push_back({.metric = std::move(metric)});
  }
  std::sort(order.begin(), order.end());

  MetricPlanner planner(catalogue, list);
  std::size_t faults = 0;
  for (const auto& [size, index] : order) {
    auto& [metric, events] = bound[index];
    try {
      events = planner.place(metric);
    } catch (const InputError& error) {
      if (++faults > most_faults) throw;
      metric = {.name = metric.name,
                .choice = metric.choice,
                .pmu = metric.pmu,
                .unit = metric.unit,
                .fault = error.what()};
    }
    if (list.size() > kMostEvents) {
      throw InputError("metric '" + metric.name +
                       "': with it there are more events than the limit of " +
                       std::to_string(kMostEvents) + "; select fewer metrics with -M");
    }
  }
  for (auto& [metric, events] : bound) {
    for (const std::string& name : metric.threshold_events) {
      events.push_back(planner.borrow(metric, name));
    }
  }
  return bound;
}

}  // namespace

std::vector<BoundMetric> plan_metrics(std::vector<ResolvedMetric> metrics,
                                      EventCatalogue& catalogue, EventList& list) {
  return place_metrics(std::move(metrics), catalogue, list, 0);
}

std::vector<BoundMetric> plan_metrics(const MetricModel& model, std::string_view selection,
                                      MetricFacts facts, EventCatalogue& catalogue,
                                      EventList& list) {
  return plan_metrics(model, selection, std::move(facts), catalogue, list, "");
}

std::vector<BoundMetric> plan_metrics(const MetricModel& model, std::string_view selection,
                                      MetricFacts facts, EventCatalogue& catalogue, EventList& list,
                                      const std::string& core_pmu) {
  define_events(model, catalogue);
  facts.has_event = [&catalogue](const std::string& event, const std::string& pmu) {
    return has_event(event, catalogue, pmu);
  };
  MetricMatcher matcher(selection);
  const std::vector<MetricChoice> choices = matcher.match(model);
  matcher.require_every_item(model.path);
  std::vector<ResolvedMetric> resolved = resolve_each_metric(model, choices, facts);
  tell_namesakes_apart(resolved);
  resolved = for_each_kind_of_core(std::move(resolved), model, catalogue, core_pmu);
  if (resolved.empty()) throw InputError("none of the selected metrics is for " + core_pmu);
  std::vector<BoundMetric> bound =
      place_metrics(std::move(resolved), catalogue, list, kMostMetricFaults);
  std::vector<const ResolvedMetric*> metrics;
  metrics.reserve(bound.size());
  for (const BoundMetric& one : bound) metrics.push_back(&one.metric);
  matcher.require_a_sound_metric(model, metrics);
  return bound;
}

MetricValue evaluate_metric(const BoundMetric& bound,
                            std::span<const std::optional<double>> counts) {
  return evaluate_metric(bound, counts, {});
}

MetricValue evaluate_metric(const BoundMetric& bound, std::span<const std::optional<double>> counts,
                            std::span<const std::size_t> sites) {
  std::vector<MetricInput> inputs;
  inputs.reserve(bound.events.size());
  for (const BoundEvent& event : bound.events) {
    MetricInput sum{.count = 0, .sources = 0};
    double summed = 0;
    for (const std::size_t position : event.positions) {
      if (position >= counts.size() || !counts[position]) continue;
      sum.count += *counts[position] / event.divisor;
      ++sum.sources;
      summed += position < sites.size() ? static_cast<double>(sites[position]) : 1;
    }
    if (sum.sources == 0) sum.count = sum.sources = std::numeric_limits<double>::quiet_NaN();
    if (summed > 0) sum.sites = summed;
    inputs.push_back(sum);
  }
  return evaluate_metric(bound.metric, inputs);
}

}  // namespace perfrig
