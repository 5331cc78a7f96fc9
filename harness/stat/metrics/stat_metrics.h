// What -M, --topdown and --metrics-file mean to `perfrig stat`. Without them, nothing is read.
#pragma once

#include "harness/stat/setup.h"

namespace perfrig::harness {

bool asks_for_metrics(const StatOptions& options);

// As much of the files as the options need. The events for -e are defined in the catalogue.
MetricModel load_stat_metrics(const StatOptions& options, const StatMachine& machine,
                              EventCatalogue& catalogue);

// Adds the metrics, their events, and a note on those that can have no value here. `core_pmu` is
// that of --cputype, if any. Throws InputError if an item of -M has no other metric.
void plan_stat_metrics(StatSetup& setup, const StatOptions& options, MetricModel model,
                       MetricFacts facts, EventCatalogue& catalogue, const std::string& core_pmu);

}  // namespace perfrig::harness
