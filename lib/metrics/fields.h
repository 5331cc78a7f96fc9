// What the fields of one entry of a metric file mean. What is not understood becomes the `fault` of
// the metric or event, with the entry's place.
#pragma once

#include <optional>

#include "perfrig/metrics/entries.h"
#include "perfrig/metrics/metric_file.h"

namespace perfrig {

// An entry may be a metric, an event, both or neither.
std::optional<Metric> metric_of_entry(const FileEntry& entry);
std::optional<EventDefinition> event_of_entry(const FileEntry& entry);

}  // namespace perfrig
