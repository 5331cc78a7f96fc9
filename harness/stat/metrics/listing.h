// `perfrig metrics`: what -M selects, the events that each metric needs, and its value for given
// counts. It works from names, opens no counter, and so needs no PMU.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/results/results.h"
#include "harness/snapshots/machine.h"
#include "perfrig/metrics/metric_file.h"

namespace perfrig::harness {

struct MetricQuery {
  // A file, a model's folder, a folder of models or pmu-events. Empty for the built-in metrics.
  std::string path;
  // A -M list; everything if absent.
  std::optional<std::string> selection;
  // A snapshot; none for this machine.
  std::optional<std::string> machine;
  CpuScope scope;
  // Each is EVENT=COUNT, source_count(EVENT)=N, aggr_nr(EVENT)=N or #literal=VALUE.
  std::vector<std::string> settings;
};

// Throws InputError. Where only some of an item's metrics fail, the results are unfinished.
Results list_metrics(const MetricQuery& query);

}  // namespace perfrig::harness
