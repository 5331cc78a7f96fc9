#include "perfrig/metrics/core_kinds.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "perfrig/events/parser.h"
#include "perfrig/metrics/event_name.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

using CoreKinds = std::set<std::string>;

class CoreKindFinder {
 public:
  explicit CoreKindFinder(EventCatalogue& catalogue) : catalogue_(catalogue) {
    for (const Pmu* pmu : catalogue.core_pmus()) all_.insert(pmu->name);
  }

  // None if no event leaves a choice, or, unless `always`, if one counts on all kinds together.
  CoreKinds of_metric(const ResolvedMetric& metric, bool always) {
    if (all_.size() < 2) return {};
    CoreKinds common = all_;
    bool has_choice = false;
    for (const std::string& name : metric.events) {
      const CoreKinds& kinds = of_event(name);
      if (kinds.empty() && !always && !is_tool_event_name(name)) return {};
      if (kinds.empty()) continue;
      has_choice = has_choice || kinds.size() > 1;
      std::erase_if(common, [&](const std::string& kind) { return !kinds.contains(kind); });
    }
    return has_choice ? common : CoreKinds();
  }

 private:
  const CoreKinds& of_event(const std::string& name) {
    const auto [known, added] = by_event_.try_emplace(name);
    CoreKinds& kinds = known->second;
    try {
      if (!added || !has_event(name, catalogue_)) return kinds;
      for (const Event& event : resolve_event(name, catalogue_)) {
        if (all_.contains(event.pmu)) kinds.insert(event.pmu);
      }
    } catch (const InputError&) {
      // Placing the metric will say why.
      return kinds;
    }
    return kinds;
  }

  EventCatalogue& catalogue_;
  CoreKinds all_;
  std::map<std::string, CoreKinds> by_event_;
};

// Whether one of its groups is `stem`, with or without a number.
bool is_in_numbered_group(const Metric& metric, std::string_view stem) {
  return std::ranges::any_of(metric.groups, [&](const std::string& group) {
    return to_lower(group.substr(0, group.find_last_not_of("0123456789") + 1)) == stem;
  });
}

// Only some kinds have the deeper topdown events, and their count is no share of all kinds' slots.
bool is_shown_by_kind(const Metric& metric) {
  return is_default_metric(metric) || is_in_numbered_group(metric, "topdownl");
}

}  // namespace

bool is_default_metric(const Metric& metric) { return is_in_numbered_group(metric, "default"); }

std::vector<ResolvedMetric> for_each_kind_of_core(std::vector<ResolvedMetric> metrics,
                                                  const MetricModel& model,
                                                  EventCatalogue& catalogue,
                                                  const std::string& only) {
  std::optional<CoreKindFinder> finder;
  std::vector<ResolvedMetric> all;
  for (ResolvedMetric& metric : metrics) {
    CoreKinds kinds;
    const bool always = !only.empty() || is_shown_by_kind(model.metrics[metric.choice.metric]);
    if (metric.pmu.empty() && (always || model.hybrid)) {
      if (!finder) finder.emplace(catalogue);
      kinds = finder->of_metric(metric, always);
    }
    for (const std::string& kind : kinds) all.emplace_back(metric).pmu = kind;
    if (kinds.empty()) all.push_back(std::move(metric));
  }
  if (only.empty()) return all;
  const std::vector<const Pmu*> cores = catalogue.core_pmus();
  std::erase_if(all, [&](const ResolvedMetric& metric) {
    return metric.pmu != only && std::ranges::count(cores, metric.pmu, &Pmu::name) > 0;
  });
  return all;
}

}  // namespace perfrig
