#include "harness/check/perf/catalogue.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "harness/check/perf/generated/generated.h"
#include "harness/check/perf/recordings/topics.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {
namespace {

bool is_named(const std::string& name, const std::string& pattern) {
  return to_lower(trim(pattern)) == to_lower(name);
}

bool matches_name(const std::string& name, const std::string& pattern) {
  return is_named(name, pattern) ||
         ::fnmatch(std::string(trim(pattern)).c_str(), name.c_str(), FNM_CASEFOLD) == 0;
}

// The first pattern that matches none of the names, or null.
const std::string* unmatched_pattern(const Words& patterns, const Words& names) {
  const auto found = std::ranges::find_if(patterns, [&](const std::string& pattern) {
    return std::ranges::none_of(names, [&](auto& name) { return matches_name(name, pattern); });
  });
  return found == patterns.end() ? nullptr : &*found;
}

void require_matches(const char* option, const Words& patterns, const Words& names) {
  const std::string* pattern = unmatched_pattern(patterns, names);
  if (pattern == nullptr) return;
  const std::string typed = to_lower(trim(*pattern));
  throw InputError(
      fmt::format("{}: there is no check named '{}'{} (`perfrig check --list` shows them)", option,
                  typed, suggest(typed, names)));
}

}  // namespace

std::string_view guest_of(const PerfCheck& check) {
  const auto need = std::ranges::find_if(check.needs, [](auto& it) { return !it.guest.empty(); });
  return need == check.needs.end() ? "" : need->guest;
}

bool runs_alone(const PerfCheck& check) {
  return !guest_of(check).empty() || std::ranges::count(check.needs, kAlone.name, &Need::name) > 0;
}

PerfChecks select_checks(const Words& only, bool self, bool guest, const Selection& more) {
  Words known;
  Words chosen;
  PerfChecks selected;
  const auto consider = [&](const PerfCheck& check, bool fits) {
    known.push_back(check.name);
    const bool named = std::ranges::any_of(only, std::bind_front(is_named, check.name));
    if (named && !fits) {
      throw InputError("--only: " + check.name +
                       " does not concern `stat`, so it cannot run with --self; use --perf");
    }
    const auto matches = std::bind_front(matches_name, check.name);
    const bool wanted = fits && (guest || guest_of(check).empty()) &&
                        (only.empty() || std::ranges::any_of(only, matches));
    if (!named && !wanted) return;
    chosen.push_back(check.name);
    if (std::ranges::none_of(more.skip, matches)) selected.push_back(check);
  };
  for (const PerfCheck& check : concatenated(PERFRIG_STAT_TOPICS)) consider(check, true);
  for (const PerfCheck& check : recording_checks) consider(check, !self);
  for (const PerfCheck& check : recordings::all_checks()) consider(check, !self);
  for (const PerfCheck& check : guest_checks) consider(check, true);
  for (const PerfCheck& check : generated::generated_checks(more.case_options))
    consider(check, true);
  for (const PerfCheck& script : more.scripts) {
    if (std::ranges::any_of(known, std::bind_front(is_named, script.name))) {
      throw InputError("--checks: there is another check named '" + script.name + "'; rename it");
    }
    consider(script, true);
  }
  require_matches("--only", only, known);
  require_matches("--skip", more.skip, known);
  if (const std::string* pattern = unmatched_pattern(only, chosen)) {
    throw InputError(fmt::format("--only: each check of '{}' needs {}--on guest", *pattern,
                                 self ? "--perf or " : ""));
  }
  if (selected.empty()) throw InputError("--only and --skip leave no check to run");
  std::ranges::stable_sort(selected, {}, guest_of);
  return selected;
}

}  // namespace perfrig::harness::conformance
