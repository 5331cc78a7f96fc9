#include "harness/check/perf/baseline.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/check/perf/catalogue.h"
#include "harness/results/run_file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {
namespace {

constexpr std::string_view kGone = "the baseline has this check, but it no longer runs";

Words subjects_of(const Run& run) {
  Words subjects;
  for (const Check& check : run.checks) {
    if (std::ranges::count(subjects, check.subject) == 0) subjects.push_back(check.subject);
  }
  return subjects;
}

bool is_guest_check(const std::string& name) {
  return std::ranges::any_of(all_perf_checks(), [&](const PerfCheck& check) {
    return check.name == name && !check.guest.empty();
  });
}

void hold_against(Check& check, const Check& old) {
  check.baseline = old.result;
  check.known = check.result == Result::kFail && old.result == Result::kFail;
  if (check.result == Result::kSkip && old.result == Result::kPass &&
      check.detail.starts_with(Lacking::kBuildLacks)) {
    check.result = Result::kFail;
    check.detail = "passed in the baseline, but " + check.detail;
  }
}

void hold_subject_against(Run& run, const std::string& subject, const Run& baseline,
                          const std::string& old_subject, bool partial) {
  Words left_out;
  for (const Check& old : baseline.checks) {
    if (old.subject != old_subject || old.detail == kGone) continue;
    const auto now = std::ranges::find_if(run.checks, [&](const Check& check) {
      return check.subject == subject && check.name == old.name;
    });
    if (now != run.checks.end()) {
      if (now->detail != kGone) hold_against(*now, old);
    } else if (partial || is_guest_check(old.name)) {
      left_out.push_back(old.name);
    } else {
      run.checks.push_back({.name = old.name,
                            .subject = subject,
                            .result = Result::kFail,
                            .detail = std::string(kGone),
                            .on = old.on,
                            .baseline = old.result});
    }
  }
  if (subject != old_subject) {
    run.notes.push_back(fmt::format("{} is held against the baseline's {}.", subject, old_subject));
  }
  if (!left_out.empty()) {
    run.notes.push_back(fmt::format("Not asked for, though the baseline has them for {}: {}.",
                                    old_subject, join(left_out, ", ")));
  }
}

}  // namespace

Run load_check_baseline(const std::string& path) {
  constexpr std::size_t kMostChecks = 5000;
  Run baseline = load_baseline(path);
  if (baseline.checks.empty() ||
      (!baseline.context.command.empty() && baseline.context.command != "check")) {
    throw InputError(path + ": has no checks of perf; make a baseline with `perfrig check --json`");
  }
  if (baseline.checks.size() > kMostChecks) {
    throw InputError(fmt::format("{}: a baseline may have at most {} checks", path, kMostChecks));
  }
  return baseline;
}

void apply_check_baseline(Run& run, const Run& baseline, bool partial) {
  const Words subjects = subjects_of(run);
  const Words old_subjects = subjects_of(baseline);
  Words unused = old_subjects;
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    const std::string& old = std::ranges::count(old_subjects, subjects[i]) > 0 ? subjects[i]
                             : subjects.size() == old_subjects.size()          ? old_subjects[i]
                                                                      : old_subjects.back();
    hold_subject_against(run, subjects[i], baseline, old, partial);
    std::erase(unused, old);
  }
  if (!unused.empty()) {
    run.notes.push_back("The baseline also has " + join(unused, ", ") +
                        ", which this run has not.");
  }
}

}  // namespace perfrig::harness::conformance
