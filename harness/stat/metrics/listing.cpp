#include "harness/stat/metrics/listing.h"

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <set>

#include "harness/sim/machine_files.h"
#include "harness/snapshots/snapshot.h"
#include "harness/stat/metrics/finding.h"
#include "harness/stat/metrics/given_counts.h"
#include "harness/system/interrupt.h"
#include "perfrig/events/parser.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/metrics/event_name.h"
#include "perfrig/metrics/mapfile.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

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

// Empty if the snapshot does not say.
std::string cpuid_of_snapshot(const Sysfs& sysfs) {
  if (numbered_entries(sysfs, kCpuFolder, "cpu").empty()) {
    return sysfs.read(kFactsFolder + "/cpuid").value_or("");
  }
  const std::string cpuid = perf_cpuid(sysfs);
  return cpuid.starts_with("Simulated") ? "" : cpuid;
}

// The machine's own model, where a mapfile names one and the user has named the machine or given
// the whole pmu-events folder. Otherwise a folder of models is there to be browsed.
std::optional<MetricModel> model_of_machine(const MetricQuery& query, const Machine& machine) {
  const std::vector<std::string> architectures = find_architectures(query.path);
  if (architectures.empty()) return std::nullopt;
  std::error_code unknown;
  const bool whole = std::filesystem::is_directory(query.path + "/arch", unknown);
  if (!whole && !query.machine && std::getenv("PERF_CPUID") == nullptr) return std::nullopt;
  const Sysfs& sysfs = *machine.sysfs;
  const std::string cpuid = query.machine ? cpuid_of_snapshot(sysfs) : host_cpuid(sysfs);
  if (!whole && !find_model_of(architectures, cpuid)) return std::nullopt;
  return load_machine_metrics(architectures, cpuid, sysfs);
}

// The fault of an event of the files that the metric names, if there is one.
std::string fault_of_events(const ResolvedMetric& metric, const EventCatalogue& defined) {
  for (const std::string& name : metric.events) {
    for (const std::string_view word : event_name_words(name)) {
      for (const EventDefinition& event : defined.definitions(word)) {
        const bool other_kind = metric.pmu.starts_with("cpu_") && event.pmu.starts_with("cpu_") &&
                                event.pmu != metric.pmu;
        if (!event.fault.empty() && !other_kind) return event.fault;
      }
    }
  }
  return "";
}

// The files' mean for a name such as "E:R" in a metric of `pmu`, if they give one.
std::optional<double> mean_latency(const std::string& name, const std::string& pmu,
                                   const EventCatalogue& defined) {
  const std::optional<LatencyName> latency = latency_name(name);
  if (!latency) return std::nullopt;
  const std::string& wanted = latency->pmu.empty() ? pmu : latency->pmu;
  for (const EventDefinition& event : defined.definitions(latency->event)) {
    if (event.pmu.empty() || wanted.empty() || event.pmu == wanted) return event.mean_latency;
  }
  return std::nullopt;
}

class MetricLister {
 public:
  MetricLister(const MetricQuery& query, const Machine& machine)
      : sysfs_(*machine.sysfs), given_(query.settings) {
    const auto [cpus, notes] = requested_cpus(query.scope, machine);
    results_.notes = notes;
    facts_ = read_metric_facts(sysfs_, query.scope.system_wide, cpus);
    if (!query.machine) add_host_facts(facts_);
    if (query.machine) facts_.cpuid = cpuid_of_snapshot(sysfs_);
    for (const auto& [name, value] : given_.literals()) facts_.literals[name] = value;
  }

  // `alone` says that there is no other model, in which an item could still find a sound metric.
  void add(const MetricModel& model, MetricMatcher& matcher, bool alone) {
    EventCatalogue catalogue(sysfs_);
    EventCatalogue defined(sysfs_);
    define_events(model, defined);
    MetricFacts facts = facts_;
    facts.has_event = [&](const std::string& event, const std::string& pmu) {
      return given_.has_count(event) || !defined.definitions(event).empty() ||
             has_event(event, catalogue, pmu);
    };
    std::vector<ResolvedMetric> metrics = resolve_each_metric(model, matcher.match(model), facts);
    const bool suspect = std::ranges::any_of(
        model.events, [](const EventDefinition& event) { return !event.fault.empty(); });
    std::vector<const ResolvedMetric*> all;
    all.reserve(metrics.size());
    for (ResolvedMetric& metric : metrics) {
      if (suspect && metric.fault.empty()) metric.fault = fault_of_events(metric, defined);
      all.push_back(&metric);
    }
    if (alone) matcher.require_a_sound_metric(model, all);
    note_faults(model, all);
    for (ResolvedMetric& metric : metrics) {
      if (!metric.fault.empty()) continue;
      const Metric& source = model.metrics[metric.choice.metric];
      results_.metrics.push_back(result_of(std::move(metric), source, defined));
      weigh(results_.metrics.back());
    }
  }

  Results finish() && {
    if (!failures_.empty()) {
      results_.unfinished.push_back({Unfinished::Cause::kBadInput, join(failures_, "\n")});
    }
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
  void note_faults(const MetricModel& model, const std::vector<const ResolvedMetric*>& metrics) {
    for (std::string& line : fault_lines(metrics)) failures_.push_back(std::move(line));
    if (auto note = orphan_note(model)) return results_.notes.push_back(std::move(*note));
    for (const EventDefinition& event : model.events) {
      if (!event.fault.empty() && ++faulty_events_ <= kMostMetricFaults) {
        results_.notes.push_back("An event is not understood: " + event.fault);
      }
    }
  }

  MetricResult result_of(ResolvedMetric metric, const Metric& source,
                         const EventCatalogue& defined) {
    std::vector<MetricInput> inputs;
    std::vector<std::string> missing = metric.unknown_literals;
    bool any_given = metric.events.empty();
    for (const std::string& event : metric.events) {
      inputs.push_back(given_.take(event));
      if (!given_.has_count(event)) {
        const std::optional<double> mean = mean_latency(event, metric.pmu, defined);
        if (mean) inputs.back() = {.count = *mean};
        if (!mean) missing.push_back(event);
      }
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
  std::vector<std::string> failures_;
  std::size_t faulty_events_ = 0;
  std::size_t weight_ = 0;
};

std::set<std::string> descriptions_of_groups(const MetricModel& model,
                                             const MetricMatcher& matcher) {
  std::set<std::string> descriptions;
  for (const std::string& item : matcher.items()) {
    const auto group = model.group_descriptions.find(to_lower(item));
    if (group != model.group_descriptions.end()) descriptions.insert(item + ": " + group->second);
  }
  return descriptions;
}

}  // namespace

Results list_metrics(const MetricQuery& query) {
  const Machine machine = machine_for_metrics(query);
  MetricMatcher matcher(query.selection.value_or("all"));
  MetricLister lister(query, machine);

  std::string where = query.path;
  std::size_t events = 0;
  std::string first_fault;
  std::set<std::string> group_notes;
  const std::optional<MetricModel> picked = model_of_machine(query, machine);
  const auto paths = picked ? std::vector{query.path} : find_metric_models(query.path);
  for (const std::string& path : paths) {
    throw_if_interrupted();
    MetricModel model = picked ? *picked : load_metrics_or_built_in(path);
    if (picked) group_notes.insert("The metrics are those of " + model.path + ".");
    if (picked || query.path.empty()) where = model.path;
    if (query.selection && paths.size() == 1) {
      add_default_metrics(model, *query.selection, /*topdown=*/query.path.empty());
    }
    for (const EventDefinition& event : model.events) {
      if (event.fault.empty()) ++events;
      if (first_fault.empty()) first_fault = event.fault;
    }
    lister.add(model, matcher, paths.size() == 1);
    group_notes.merge(descriptions_of_groups(model, matcher));
  }
  Results results = std::move(lister).finish();
  // Some models have events alone. That is an answer, unless metrics were asked for by name.
  if (results.metrics.empty() && results.unfinished.empty() && !query.selection) {
    if (events == 0 && !first_fault.empty()) throw InputError(first_fault);
    if (events == 0) throw InputError(where + " holds no metrics and no events");
    results.notes.push_back(fmt::format("{} defines events, but no metrics.", where));
  } else {
    matcher.require_every_item(where);
  }
  results.notes.insert(results.notes.end(), group_notes.begin(), group_notes.end());
  return results;
}

}  // namespace perfrig::harness
