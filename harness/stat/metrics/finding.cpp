#include "harness/stat/metrics/finding.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "embedded/default_metrics.h"
#include "embedded/software_metrics.h"
#include "perfrig/metrics/core_kinds.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {

MetricModel load_metrics_or_built_in(const std::string& path,
                                     const std::optional<MetricNeeds>& needs) {
  return path.empty() ? parse_metrics(embedded::software_metrics(), "the built-in metrics")
                      : load_metrics(path, needs);
}

void add_default_metrics(MetricModel& model, const std::string& selection, bool topdown) {
  std::vector<std::string> items = MetricMatcher(selection).items();
  std::erase_if(items, [&](const std::string& item) {
    const std::string name = to_lower(item.substr(0, item.rfind(':')));
    if (name == "all" || name == "no_group") return true;
    // A model's own default metrics add to the general ones.
    return !is_default_metric({.groups = {name}}) && !MetricMatcher(item).match(model).empty();
  });
  if (items.empty()) return;
  const MetricModel defaults = parse_metrics(embedded::default_metrics(), "the built-in metrics");
  std::set<std::string> taken;
  for (const Metric& metric : model.metrics) taken.insert(to_lower(metric.name));
  for (const MetricChoice& choice : MetricMatcher(join(items, ",")).match(defaults)) {
    const Metric& metric = defaults.metrics[choice.metric];
    if ((topdown || is_default_metric(metric)) && taken.insert(to_lower(metric.name)).second) {
      model.metrics.push_back(metric);
    }
  }
  for (const Metric& metric : defaults.metrics) {
    if (is_default_metric(metric)) model.other_metrics.push_back(metric.name);
  }
}

std::vector<std::string> fault_lines(const std::vector<const ResolvedMetric*>& metrics) {
  std::map<std::string, std::vector<std::string>> names;
  for (const ResolvedMetric* metric : metrics) {
    std::string_view cause = metric->fault;
    if (cause.empty()) continue;
    const std::string own = fmt::format("metric '{}': ", metric->name);
    if (cause.starts_with(own)) cause.remove_prefix(own.size());
    names[std::string(cause.substr(0, cause.find('\n')))].push_back(
        metric->name + (metric->pmu.empty() ? "" : " [" + metric->pmu + "]"));
  }
  std::vector<std::string> lines;
  lines.reserve(names.size());
  for (const auto& [cause, failed] : names) {
    lines.push_back(fmt::format("no value for {}: {}", join(failed, ", "), cause));
  }
  return lines;
}

std::optional<std::string> orphan_note(const MetricModel& model) {
  if (model.orphans.empty()) return std::nullopt;
  return fmt::format("a group may lack metrics, since {} of the entries cannot be read; {}",
                     model.orphans.size(), model.orphans.front());
}

}  // namespace perfrig::harness
