#include "harness/check/perf/catalogue.h"

#include <algorithm>

#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {

const PerfChecks& all_perf_checks() {
  static const PerfChecks all = [] {
    PerfChecks checks;
    for (const auto topic : {affinity_checks, event_checks, aggregation_checks, timing_checks,
                             metric_checks, format_checks, recording_checks, guest_checks}) {
      for (PerfCheck& check : topic()) {
        check.stat = topic != recording_checks;
        checks.push_back(std::move(check));
      }
    }
    return checks;
  }();
  return all;
}

PerfChecks select_checks(const Words& only, bool self, bool guest) {
  Words known;
  for (const PerfCheck& check : all_perf_checks()) known.emplace_back(check.name);
  Words wanted;
  for (const std::string& typed : only) {
    const std::string& name = wanted.emplace_back(to_lower(trim(typed)));
    if (std::ranges::count(known, name) == 0) {
      throw InputError("--only: there is no check named '" + typed + "'" + suggest(name, known) +
                       " (`perfrig check --list` shows them)");
    }
  }
  PerfChecks selected;
  for (const PerfCheck& check : all_perf_checks()) {
    const bool named = std::ranges::count(wanted, check.name) > 0;
    const bool fits = check.stat || !self;
    if (named && !fits) {
      throw InputError("--only: " + std::string(check.name) +
                       " does not concern `stat`, so it cannot run with --self; use --perf");
    }
    if (only.empty() ? fits && (guest || check.guest.empty()) : named) selected.push_back(check);
  }
  return selected;
}

std::string needs_of(const PerfCheck& check) {
  Words names;
  for (const Need* need : check.needs) names.emplace_back(need->name);
  return join(names, ", ");
}

}  // namespace perfrig::harness::conformance
