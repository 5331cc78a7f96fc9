// Picks a machine's metrics and events out of perf's whole pmu-events folder, as perf does.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "perfrig/kernel/sysfs.h"
#include "perfrig/metrics/metric_file.h"

namespace perfrig {

// The folders with a mapfile.csv that `path` is or holds, if it is perf's pmu-events folder, its
// arch folder or one architecture's. None for any other path.
std::vector<std::string> find_architectures(const std::string& path);

// The model's folder that the first matching row of their mapfiles names. Throws InputError for a
// malformed row.
std::optional<std::string> find_model_of(const std::vector<std::string>& architectures,
                                         std::string_view cpuid);

// All that perf would know on the machine: its CPU's model if there is one, the default metrics and
// events of common/common, and those of `sys` folders whose Compat names one of its PMUs. Where its
// kinds of core have different MIDRs, each has its own model.
MetricModel load_machine_metrics(const std::vector<std::string>& architectures,
                                 std::string_view cpuid, const Sysfs& sysfs,
                                 const std::optional<MetricNeeds>& needs = {});

}  // namespace perfrig
