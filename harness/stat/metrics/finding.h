// Where the metrics of a command come from: the user's files, the model that a mapfile names, and
// those built into the program.
#pragma once

#include <string>
#include <vector>

#include "perfrig/metrics/resolve.h"

namespace perfrig::harness {

// The metrics at `path`, or the built-in ones over software events if it is empty.
MetricModel load_metrics_or_built_in(const std::string& path,
                                     const std::optional<MetricNeeds>& needs = {});

// Adds the built-in metrics under perf's default names that `selection` asks for and the model
// lacks. With `topdown`, so too those over the kernel's topdown events.
void add_default_metrics(MetricModel& model, const std::string& selection, bool topdown);

// A line for each cause for which some of the metrics have no value, with their names.
std::vector<std::string> fault_lines(const std::vector<const ResolvedMetric*>& metrics);

// What to say of the model's entries that could not be placed at all, if it has any.
std::optional<std::string> orphan_note(const MetricModel& model);

}  // namespace perfrig::harness
