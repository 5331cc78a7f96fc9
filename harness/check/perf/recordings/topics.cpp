#include "harness/check/perf/recordings/topics.h"

#include "perfrig/support/lists.h"

namespace perfrig::harness::conformance::recordings {
namespace {

PerfChecks in_turn(std::initializer_list<PerfChecks> topics) {
  PerfChecks checks;
  for (const PerfChecks& topic : topics) append(checks, topic);
  return checks;
}

}  // namespace

PerfChecks live_checks() { return in_turn({attribute_checks, sampling_checks, round_trip_checks}); }

PerfChecks profile_checks() { return in_turn({report_checks, call_graph_checks, script_checks}); }

const PerfChecks& all_checks() {
  static const PerfChecks checks = in_turn({live_checks(), profile_checks()});
  return checks;
}

}  // namespace perfrig::harness::conformance::recordings
