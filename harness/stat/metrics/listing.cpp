#include "harness/stat/metrics/listing.h"

#include <fmt/core.h>

#include <cmath>
#include <memory>
#include <set>

#include "embedded/software_metrics.h"
#include "harness/snapshots/snapshot.h"
#include "harness/stat/metrics/given_counts.h"
#include "harness/system/interrupt.h"
#include "perfrig/events/parser.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/metrics/resolve.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// Of the names and descriptions of all models together. Linux 6.12's come to a twentieth of it.
constexpr std::size_t kLargestListing = 64 * kMebibyte;

// Unlike open_machine(), it takes a snapshot of PMUs alone, unless there are CPUs to check.
Machine machine_for_metrics(const MetricQuery& query) {
  if (query.scope.list) return open_machine(query.machine);
  if (query.machine) return {.snapshot = query.machine, .sysfs = open_snapshot(*query.machine)};
  return {.sysfs = std::make_unique<FolderSysfs>(live_sysfs_path())};
}

class MetricLister {
 public:
  MetricLister(const MetricQuery& query, const Machine& machine)
      : sysfs_(*machine.sysfs), given_(query.settings) {
    const auto [cpus, notes] = requested_cpus(query.scope, machine);
    results_.notes = notes;
    facts_ = read_metric_facts(sysfs_, query.scope.system_wide, cpus);
    if (!query.machine) add_host_facts(facts_);
    for (const auto& [name, value] : given_.literals()) facts_.literals[name] = value;
  }

  void add(const MetricModel& model, const std::vector<MetricChoice>& choices) {
    EventCatalogue catalogue(sysfs_);
    std::set<std::string> defined;
    for (const EventDefinition& event : model.events) defined.insert(to_lower(event.name));
    MetricFacts facts = facts_;
    facts.has_event = [&](const std::string& event, const std::string& pmu) {
      return given_.has_count(event) || defined.contains(to_lower(event)) ||
             has_event(event, catalogue, pmu);
    };
    for (ResolvedMetric& metric : resolve_metrics(model, choices, facts)) {
      const Metric& source = model.metrics[metric.choice.metric];
      results_.metrics.push_back(result_of(std::move(metric), source));
      weigh(results_.metrics.back());
    }
  }

  Results finish() && {
    for (const std::string& literal : unknown_literals_) {
      results_.notes.push_back(fmt::format(
          "The machine does not say what {0} is, so it is NaN and a conditional on it keeps both "
          "branches; give it with --set '{0}=VALUE'.",
          literal));
    }
    const std::vector<std::string> needed(needed_.begin(), needed_.end());
    for (const std::string& event : given_.unused()) {
      const std::string hint = suggest(event, needed);
      results_.notes.push_back(fmt::format("No selected metric needs '{}' on this machine{}", event,
                                           hint.empty() ? "." : hint));
    }
    return std::move(results_);
  }

 private:
  MetricResult result_of(ResolvedMetric metric, const Metric& source) {
    std::vector<MetricInput> inputs;
    std::vector<std::string> missing = metric.unknown_literals;
    bool any_given = metric.events.empty();
    for (const std::string& event : metric.events) {
      inputs.push_back(given_.take(event));
      if (!given_.has_count(event)) missing.push_back(event);
      any_given = any_given || given_.has_count(event);
    }
    for (const std::string& event : metric.threshold_events) inputs.push_back(given_.take(event));
    needed_.insert(metric.events.begin(), metric.events.end());
    unknown_literals_.insert(metric.unknown_literals.begin(), metric.unknown_literals.end());

    const MetricValue value = evaluate_metric(metric, inputs);
    const bool known = !std::isnan(value.value);
    if (known || !any_given) missing.clear();
    return {.name = std::move(metric.name),
            .events = std::move(metric.events),
            .value = known ? std::optional(value.value) : std::nullopt,
            .unit = source.unit,
            .past_threshold = value.past_threshold,
            .missing = std::move(missing),
            .evaluated = any_given,
            .modifiers = metric.choice.modifiers,
            .pmu = source.pmu,
            .ungrouped = !metric.grouped,
            .groups = source.groups,
            .description = source.description,
            .file = source.file};
  }

  void weigh(const MetricResult& result) {
    // What a row and a name cost in the reports, apart from their text.
    constexpr std::size_t kRowWeight = 512;
    constexpr std::size_t kNameWeight = 32;
    weight_ += kRowWeight + result.name.size() + result.description.size() + result.file.size();
    for (const auto* names : {&result.events, &result.groups}) {
      for (const std::string& name : *names) weight_ += kNameWeight + name.size();
    }
    if (weight_ <= kLargestListing) return;
    throw InputError(
        fmt::format("{}: the listing grows past the limit of {} MiB; select fewer "
                    "metrics with -M, or name one model's folder",
                    result.file, kLargestListing / kMebibyte));
  }

  const Sysfs& sysfs_;
  Results results_;
  GivenCounts given_;
  MetricFacts facts_;
  std::set<std::string> needed_;
  std::set<std::string> unknown_literals_;
  std::size_t weight_ = 0;
};

}  // namespace

MetricModel load_metrics_or_built_in(const std::string& path) {
  return path.empty() ? parse_metrics(embedded::software_metrics(), "the built-in metrics")
                      : load_metrics(path);
}

Results list_metrics(const MetricQuery& query) {
  const Machine machine = machine_for_metrics(query);
  MetricMatcher matcher(query.selection.value_or("all"));
  MetricLister lister(query, machine);

  std::string where = query.path;
  std::size_t events = 0;
  std::set<std::string> group_notes;
  for (const std::string& path : find_metric_models(query.path)) {
    throw_if_interrupted();
    const MetricModel model = load_metrics_or_built_in(path);
    if (query.path.empty()) where = model.path;
    events += model.events.size();
    lister.add(model, matcher.match(model));
    for (const std::string& item : matcher.items()) {
      const auto group = model.group_descriptions.find(to_lower(item));
      if (group != model.group_descriptions.end()) group_notes.insert(item + ": " + group->second);
    }
  }
  Results results = std::move(lister).finish();
  // Some models have events alone. That is an answer, unless metrics were asked for by name.
  if (results.metrics.empty() && !query.selection) {
    if (events == 0) throw InputError(where + " holds no metrics and no events");
    results.notes.push_back(fmt::format("{} defines events, but no metrics.", where));
  } else {
    matcher.require_every_item(where);
  }
  results.notes.insert(results.notes.end(), group_notes.begin(), group_notes.end());
  return results;
}

}  // namespace perfrig::harness
