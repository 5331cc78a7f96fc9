// Every check of a perf binary. To add one, write its function in the file of its topic, and add it
// to the list at that file's end.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/check/perf/lab.h"
#include "harness/check/perf/needs.h"

namespace perfrig::harness::conformance {

struct PerfCheck {
  std::string_view name;
  // Throws Broke to fail and Lacking to skip. It judges its control as it does the answer.
  Evidence (*run)(Lab& lab);
  std::vector<const Need*> needs;
  std::string_view right_answer;
  // The shape of the guest that it runs in; empty for the host.
  std::string_view guest;
  // It uses only `stat`, so that `perfrig stat` can take it. Set by topic.
  bool stat = false;
};

using PerfChecks = std::vector<PerfCheck>;

PerfChecks affinity_checks();
PerfChecks event_checks();
PerfChecks aggregation_checks();
PerfChecks timing_checks();
PerfChecks metric_checks();
PerfChecks format_checks();
PerfChecks guest_checks();
PerfChecks recording_checks();

// In the order in which they run.
const PerfChecks& all_perf_checks();

// Those that `only` names or, if it is empty, all of the host's and with `guest` the guests' too.
// `self` keeps those of `stat`. Throws InputError for a name that is unknown, or not for `self`.
PerfChecks select_checks(const Words& only, bool self, bool guest);

// The check's needs, separated by commas.
std::string needs_of(const PerfCheck& check);

}  // namespace perfrig::harness::conformance
