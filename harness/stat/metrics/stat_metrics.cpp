#include "harness/stat/metrics/stat_metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "harness/stat/metrics/finding.h"
#include "perfrig/events/parser.h"
#include "perfrig/metrics/mapfile.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// As Intel's files, Arm's newer ones and AMD's call a level.
std::vector<std::string> topdown_groups(std::size_t level) {
  return {fmt::format("TopdownL{}", level), fmt::format("Topdown_L{}", level),
          fmt::format("PipelineL{}", level)};
}

std::string topdown_group(const MetricModel& model, const StatOptions& options,
                          EventCatalogue& catalogue) {
  const std::size_t level = options.topdown_level;
  const std::vector<std::string> groups = topdown_groups(level);
  for (const std::string& group : groups) {
    if (!MetricMatcher(group).match(model).empty()) return group;
  }
  if (!options.metrics_file.empty()) {
    throw InputError(fmt::format("--topdown: there is no level {} ({}) in {}", level,
                                 join(groups, ", "), model.path));
  }
  if (level > 2 || !has_event(level == 1 ? "topdown-retiring" : "topdown-heavy-ops", catalogue)) {
    throw InputError(fmt::format(
        "--topdown: this machine's kernel has no topdown events for level {}; give perf's "
        "pmu-events folder with --metrics-file",
        level));
  }
  return groups.front();
}

// A column is named for its kind of core only where several kinds have it.
void note_sole_kind_of_core(StatSetup& setup, EventCatalogue& catalogue) {
  const std::vector<const Pmu*> cores = catalogue.core_pmus();
  if (cores.size() < 2 || setup.metrics.empty()) return;
  const std::string& pmu = setup.metrics.front().metric.pmu;
  const auto is_its = [&](const BoundMetric& bound) { return bound.metric.pmu == pmu; };
  if (std::ranges::count(cores, pmu, &Pmu::name) > 0 &&
      std::ranges::all_of(setup.metrics, is_its)) {
    setup.notes.push_back(
        fmt::format("only {} has this top-down level, so the other cores' work is left out", pmu));
  }
}

}  // namespace

bool asks_for_metrics(const StatOptions& options) {
  return !options.metrics.empty() || options.topdown_level > 0;
}

MetricModel load_stat_metrics(const StatOptions& options, const StatMachine& machine,
                              EventCatalogue& catalogue) {
  if (options.metrics_file.empty() && !asks_for_metrics(options)) return {};
  MetricNeeds needs{.selection = join(options.metrics, ",")};
  if (options.topdown_level > 0) {
    needs.selection += "," + join(topdown_groups(options.topdown_level), ",");
  }
  for (const StatEventOption& option : options.events) needs.events += option.text + ",";
  const std::vector<std::string> architectures = find_architectures(options.metrics_file);
  MetricModel model = architectures.empty()
                          ? load_metrics_or_built_in(options.metrics_file, needs)
                          : load_machine_metrics(architectures, host_cpuid(machine.described),
                                                 machine.described, needs);
  if (!options.events.empty()) define_events(model, catalogue);
  return model;
}

void plan_stat_metrics(StatSetup& setup, const StatOptions& options, MetricModel model,
                       MetricFacts facts, EventCatalogue& catalogue, const std::string& core_pmu) {
  std::vector<std::string> items = options.metrics;
  if (options.topdown_level > 0) items.push_back(topdown_group(model, options, catalogue));
  const std::string selection = join(items, ",");
  add_default_metrics(model, selection, /*topdown=*/options.metrics_file.empty());
  setup.metrics =
      plan_metrics(model, selection, std::move(facts), catalogue, setup.events, core_pmu);
  if (options.topdown_level > 0 && core_pmu.empty()) note_sole_kind_of_core(setup, catalogue);

  std::vector<const ResolvedMetric*> metrics;
  metrics.reserve(setup.metrics.size());
  for (const BoundMetric& bound : setup.metrics) metrics.push_back(&bound.metric);
  for (std::string& line : fault_lines(metrics)) setup.notes.push_back(std::move(line));
  if (auto note = orphan_note(model)) setup.notes.push_back(std::move(*note));
}

}  // namespace perfrig::harness
