// The checks of the numbers that `record`, `report` and `script` give.
#pragma once

#include "harness/check/perf/catalogue.h"

namespace perfrig::harness::conformance::recordings {

// Each is in the file of its name. They run in this order.
#define PERFRIG_LIVE_TOPICS attribute_checks, sampling_checks, round_trip_checks
#define PERFRIG_PROFILE_TOPICS                                                         \
  report_sort_checks, report_filter_checks, report_group_checks, report_memory_checks, \
      report_summary_checks, call_graph_checks, script_checks
extern PerfChecks PERFRIG_LIVE_TOPICS, PERFRIG_PROFILE_TOPICS;

// Those that record the workload.
PerfChecks live_checks();
// Those that read the made-up profile.
PerfChecks profile_checks();

const PerfChecks& all_checks();

}  // namespace perfrig::harness::conformance::recordings
