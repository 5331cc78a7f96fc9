// The fuzz targets of lib/.
#pragma once

#include <cmath>
#include <string>

#include "harness/system/files.h"
#include "perfrig/events/parser.h"
#include "perfrig/metrics/mapfile.h"
#include "suites/fuzz/rules.h"
#include "suites/support/metric_models.h"

namespace perfrig::harness::fuzz {

inline const Sysfs& machine() {
  static const MemorySysfs tree = [] {
    MemorySysfs sysfs = intel_server_pmus(2);
    add_pmu_text(sysfs, {"cpu_atom", {{"cpus", "4-7"}, {"events/slots", "event=2"}}});
    add_pmu_text(sysfs, {"power",
                         {{"cpumask", "0"},
                          {"events/energy", "event=2,umask=?"},
                          {"events/energy.scale", "2.5e-10"},
                          {"events/energy.unit", "Joules"},
                          {"events/energy.per-pkg", ""}}});
    sysfs.set("kernel/tracing/events/sched/sched_switch/id", "300");
    sysfs.set("kernel/tracing/events/sched/sched_wakeup/id", "301");
    return sysfs;
  }();
  return tree;
}

inline void require_whole_groups(const EventList& list) {
  std::size_t next = 0;
  for (const EventGroup& group : list.groups()) {
    require(group.first == next && group.size > 0, "groups follow one another");
    for (; next < group.first + group.size; ++next) {
      require(group.size == 1 || !list[next].tool, "a tool event is in no group");
    }
  }
  require(next == list.size(), "every event is in a group");
}

inline bool cpu_list(std::string_view text) {
  CpuMap map;
  if (!is_taken(text, [&] { map = CpuMap::parse(text); })) return false;
  require(std::adjacent_find(map.begin(), map.end(), std::greater_equal()) == map.end(),
          "CPUs ascend");
  require(map.empty() || (number(map.front()) >= 0 && number(map.back()) <= CpuMap::kHighestNumber),
          "CPUs are in range");
  require(CpuMap::parse(map.to_string()) == map, "a map reads back from its text");
  return true;
}

inline bool events(std::string_view text) {
  EventCatalogue catalogue(machine());
  return is_taken(text, [&] { require_whole_groups(parse_events(text, catalogue)); });
}

// A file's JSON, or else formulas between semicolons, which become the metrics m0, m1 and so on.
inline MetricModel model_from(std::string_view text) {
  if (text.starts_with('[') || text.starts_with('{')) return parse_metrics(text, "input");
  MetricModel model;
  for (const std::string_view formula : split(text, ';')) {
    model.metrics.push_back(
        {.name = "m" + std::to_string(model.metrics.size()), .formula = parse_expression(formula)});
  }
  return model;
}

inline bool metrics(std::string_view text) {
  return is_taken(text, [&] {
    const MetricFacts facts{.literals = {{"#smt_on", 1}, {"#core_wide", 0}, {"#slots", 4}},
                            .cpuid = "0x410fd493",
                            .cores_per_chip = 2};
    const MetricModel model = model_from(text);
    for (const ResolvedMetric& metric : select_metrics(model, "all,all:k", facts)) {
      const std::vector<MetricInput> threes(metric.events.size(), {.count = 3});
      require(!std::isinf(evaluate_metric(metric, threes).value), "a value is finite or NaN");
    }
    EventCatalogue catalogue(machine());
    EventList list;
    for (const BoundMetric& bound : plan_metrics(model, "all", facts, catalogue, list)) {
      for (std::size_t i = 0; i < bound.metric.events.size(); ++i) {
        const auto& positions = bound.events.at(i).positions;
        require(!positions.empty() && positions.back() < list.size(), "every event is bound");
      }
    }
    require_whole_groups(list);
  });
}

inline bool mapfile(std::string_view text) {
  static const ScratchFolder folder;
  write_file_in_place(folder / "mapfile.csv", text);
  try {
    for (const char* cpuid : {"GenuineIntel-6-55-7", "0x00000000411fd493", "0x004d0200"}) {
      const std::optional<std::string> model = find_model_of({folder.path()}, cpuid);
      require(!model || model->size() > folder.path().size() + 1, "a model has a folder");
    }
    return true;
  } catch (const InputError& error) {
    require(std::string_view(error.what()).starts_with(folder.path()), "a refusal names the file");
    return false;
  }
}

}  // namespace perfrig::harness::fuzz
