// Finds the few entries of a model that one command needs, without parsing the thousands of others.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "perfrig/metrics/entries.h"
#include "perfrig/metrics/metric_file.h"

namespace perfrig {

struct MetricFileText {
  std::string path;
  std::string json;
};

struct NeededEntries {
  // In the files' order. They point into the files' paths.
  std::vector<FileEntry> entries;
  // The names of what was passed over: metrics and their groups, and events.
  std::vector<std::string> other_metrics;
  std::vector<std::string> other_events;
  // Some entry, needed or not, is for one kind of core.
  bool hybrid = false;
};

// The metrics that `needs` selects, and every metric and event that it or they may name. Nothing
// if the files are not plain enough to be sure of that, as where entries inherit: read them whole.
std::optional<NeededEntries> needed_entries(const std::vector<MetricFileText>& files,
                                            const MetricNeeds& needs);

}  // namespace perfrig
