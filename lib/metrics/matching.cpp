// The part of resolve.h that matches the items of `-M`.
#include <algorithm>

#include "perfrig/events/syntax.h"
#include "perfrig/metrics/resolve.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

bool answers_to(const Metric& metric, const std::string& lower) {
  const auto same = [&](const std::string& name) {
    return name.size() == lower.size() && to_lower(name) == lower;
  };
  return lower == "all" || (lower == "no_group" && metric.groups.empty()) || same(metric.name) ||
         std::any_of(metric.groups.begin(), metric.groups.end(), same);
}

std::vector<MetricChoice> metrics_called(const MetricModel& model, std::string_view name,
                                         std::string_view modifiers) {
  const std::string lower = to_lower(name);
  std::vector<MetricChoice> choices;
  for (std::size_t i = 0; i < model.metrics.size(); ++i) {
    if (answers_to(model.metrics[i], lower)) choices.push_back({i, std::string(modifiers)});
  }
  return choices;
}

std::vector<std::string> metric_items(std::string_view list) {
  std::vector<std::string> items;
  for (const std::string_view field : split(list, ',')) {
    const std::string_view item = trim(field);
    if (item.empty() || std::find(items.begin(), items.end(), item) != items.end()) continue;
    items.emplace_back(item);
    if (items.size() > kMostMetricItems) {
      throw InputError("-M has more items than the limit of " + std::to_string(kMostMetricItems));
    }
  }
  if (items.empty()) throw InputError("-M names nothing; give a metric, a group or 'all'");
  return items;
}

std::vector<MetricChoice> match_item(const MetricModel& model, std::string_view item) {
  constexpr std::size_t kMostModifiers = 16;
  std::vector<MetricChoice> choices = metrics_called(model, item, "");
  const std::size_t colon = item.rfind(':');
  if (!choices.empty() || colon == std::string_view::npos) return choices;
  const std::string_view modifiers = item.substr(colon + 1);
  if (!is_event_modifiers(modifiers) || modifiers.size() > kMostModifiers) return choices;
  return metrics_called(model, item.substr(0, colon), modifiers);
}

}  // namespace

MetricMatcher::MetricMatcher(std::string_view list)
    : items_(metric_items(list)), matched_(items_.size()) {}

std::vector<MetricChoice> MetricMatcher::match(const MetricModel& model) {
  std::vector<MetricChoice> choices;
  std::set<MetricChoice> seen;
  for (std::size_t i = 0; i < items_.size(); ++i) {
    for (MetricChoice& choice : match_item(model, items_[i])) {
      matched_[i] = true;
      if (seen.insert(choice).second) choices.push_back(std::move(choice));
    }
    if (choices.size() > kMostModelEntries) {
      throw InputError(model.path + ": -M selects more metrics than the limit of " +
                       std::to_string(kMostModelEntries));
    }
  }
  if (std::find(matched_.begin(), matched_.end(), false) != matched_.end()) {
    for (const Metric& metric : model.metrics) {
      known_.insert(metric.name);
      known_.insert(metric.groups.begin(), metric.groups.end());
    }
    known_.insert(model.other_metrics.begin(), model.other_metrics.end());
    if (first_orphan_.empty() && !model.orphans.empty()) first_orphan_ = model.orphans.front();
  }
  return choices;
}

void MetricMatcher::require_every_item(const std::string& path) const {
  for (std::size_t i = 0; i < items_.size(); ++i) {
    if (matched_[i]) continue;
    const std::string& item = items_[i];
    const std::string name = item.substr(0, item.rfind(':'));
    std::string hint =
        known_.empty() ? "; it holds no metrics" : suggest(name, {known_.begin(), known_.end()});
    if (known_.contains(name)) hint = "; after ':' come modifiers, such as u or k";
    if (!first_orphan_.empty()) hint = "; but " + first_orphan_;
    throw InputError(join({"no metric or group '", item, "' in ", path, hint}, ""));
  }
}

void MetricMatcher::require_a_sound_metric(
    const MetricModel& model, const std::vector<const ResolvedMetric*>& metrics) const {
  std::map<MetricChoice, const std::string*> faults;
  for (const ResolvedMetric* metric : metrics) {
    if (!metric->fault.empty()) faults.emplace(metric->choice, &metric->fault);
  }
  if (faults.empty()) return;
  for (const ResolvedMetric* metric : metrics) {
    if (metric->fault.empty()) faults.erase(metric->choice);
  }
  for (const std::string& item : items_) {
    const std::vector<MetricChoice> choices = match_item(model, item);
    const auto failed = [&](const MetricChoice& choice) { return faults.contains(choice); };
    if (!choices.empty() && std::ranges::all_of(choices, failed)) {
      throw InputError(*faults.at(choices.front()));
    }
  }
}

std::vector<ResolvedMetric> select_metrics(const MetricModel& model, std::string_view list,
                                           const MetricFacts& facts) {
  MetricMatcher matcher(list);
  const std::vector<MetricChoice> choices = matcher.match(model);
  matcher.require_every_item(model.path);
  return resolve_metrics(model, choices, facts);
}

}  // namespace perfrig
