#include "harness/check/perf/recordings/topics.h"

#include "perfrig/support/lists.h"

namespace perfrig::harness::conformance::recordings {

PerfChecks live_checks() { return concatenated(PERFRIG_LIVE_TOPICS); }

PerfChecks profile_checks() { return concatenated(PERFRIG_PROFILE_TOPICS); }

const PerfChecks& all_checks() {
  static const PerfChecks checks = concatenated(live_checks(), profile_checks());
  return checks;
}

}  // namespace perfrig::harness::conformance::recordings
