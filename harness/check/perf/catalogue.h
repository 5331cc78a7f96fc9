// Every check of a perf binary. To add one, write a PERF_CHECK in the file of its topic.
#pragma once

#include "harness/check/perf/generated/case_options.h"
#include "harness/check/perf/needs.h"

// The body, which has `lab`, judges its control as it does the answer.
#define PERF_CHECK(topic, ...) PERFRIG_CHECK((Lab & lab), topic, __VA_ARGS__)

namespace perfrig::harness::conformance {

using PerfChecks = std::vector<PerfCheck>;

// The topics, each in the file of its name. Those of `stat` run first, in this order.
// recordings/topics.h lists those of the numbers in recordings.
#define PERFRIG_STAT_TOPICS                                                                       \
  affinity_checks, event_checks, aggregation_checks, timing_checks, metric_checks, format_checks, \
      attach_checks, control_checks, repeat_checks, ending_checks, tool_event_checks,             \
      option_checks, stat_record_checks
extern PerfChecks PERFRIG_STAT_TOPICS, recording_checks, guest_checks;

// The shape of the guest that it runs in; empty for the host.
std::string_view guest_of(const PerfCheck& check);

// Whether no other check may run at the same time.
bool runs_alone(const PerfCheck& check);

struct Selection {
  // Patterns of names.
  Words skip;
  // The user's own checks.
  PerfChecks scripts;
  generated::CaseOptions case_options;
};

// Those that a pattern of `only` matches or, if it is empty, all of the host's and with `guest` the
// guests' too, in the order in which they run. `self` keeps those of `stat`. Throws InputError for
// a pattern that matches nothing, a name that is not for `self`, and two checks of one name.
PerfChecks select_checks(const Words& only, bool self, bool guest, const Selection& more = {});

inline PerfChecks all_perf_checks() { return select_checks({}, false, true); }

}  // namespace perfrig::harness::conformance
