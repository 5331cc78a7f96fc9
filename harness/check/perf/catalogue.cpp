#include "harness/check/perf/catalogue.h"

#include <algorithm>

#include "harness/check/perf/recordings/topics.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {

std::string_view guest_of(const PerfCheck& check) {
  const auto need = std::ranges::find_if(check.needs, [](auto& it) { return !it.guest.empty(); });
  return need == check.needs.end() ? "" : need->guest;
}

PerfChecks select_checks(const Words& only, bool self, bool guest) {
  Words wanted;
  for (const std::string& typed : only) wanted.push_back(to_lower(trim(typed)));
  Words known;
  PerfChecks selected;
  for (const PerfChecks* topic : std::initializer_list<const PerfChecks*>{
           &affinity_checks, &event_checks, &aggregation_checks, &timing_checks, &metric_checks,
           &format_checks, &attach_checks, &control_checks, &repeat_checks, &ending_checks,
           &tool_event_checks, &option_checks, &stat_record_checks, &recording_checks,
           &recordings::all_checks(), &guest_checks}) {
    const bool fits = !self || (topic != &recording_checks && topic != &recordings::all_checks());
    for (const PerfCheck& check : *topic) {
      known.push_back(check.name);
      const bool named = std::ranges::count(wanted, check.name) > 0;
      if (named && !fits) {
        throw InputError("--only: " + check.name +
                         " does not concern `stat`, so it cannot run with --self; use --perf");
      }
      const bool by_default = fits && (guest || guest_of(check).empty());
      if (only.empty() ? by_default : named) selected.push_back(check);
    }
  }
  for (const std::string& name : wanted) {
    if (std::ranges::count(known, name) > 0) continue;
    throw InputError("--only: there is no check named '" + name + "'" + suggest(name, known) +
                     " (`perfrig check --list` shows them)");
  }
  std::ranges::stable_sort(selected, {}, guest_of);
  return selected;
}

}  // namespace perfrig::harness::conformance
