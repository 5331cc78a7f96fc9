#include "harness/check/perf/baseline.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/check/perf/catalogue.h"
#include "harness/results/run_file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {
namespace {

Check beside_baseline(Check check, const Check& old) {
  check.baseline = old.result;
  check.known = check.result == Result::kFail && old.result == Result::kFail;
  if (check.cause == Check::Cause::kMissingFeature && old.result == Result::kPass) {
    check.result = Result::kFail;
    check.detail = "passed in the baseline, but " + check.detail;
  }
  return check;
}

Results with_subject_held(Results results, const std::string& subject,
                          const CheckBaseline& baseline, const std::string& old_subject) {
  const PerfChecks all = all_perf_checks();
  Words left_out;
  for (const Check& old : baseline.checks) {
    if (old.subject != old_subject || old.cause == Check::Cause::kRemoved) continue;
    const auto now = std::ranges::find_if(results.checks, [&](const Check& check) {
      return check.subject == subject && check.name == old.name;
    });
    if (now != results.checks.end()) {
      if (now->cause != Check::Cause::kRemoved) *now = beside_baseline(*now, old);
    } else if (baseline.partial || std::ranges::count(all, old.name, &PerfCheck::name) > 0) {
      left_out.push_back(old.name);
    } else {
      results.checks.push_back({.name = old.name,
                                .subject = subject,
                                .result = Result::kFail,
                                .detail = "the baseline has this check, but it no longer runs",
                                .on = old.on,
                                .baseline = old.result,
                                .cause = Check::Cause::kRemoved});
    }
  }
  if (subject != old_subject) {
    results.notes.push_back(subject + " is held against the baseline's " + old_subject + ".");
  }
  if (!left_out.empty()) {
    results.notes.push_back(fmt::format("Not run, though the baseline has them for {}: {}.",
                                        old_subject, join(left_out, ", ")));
  }
  return results;
}

}  // namespace

std::vector<Check> load_check_baseline(const std::string& path) {
  constexpr std::size_t kMostChecks = 5000;
  const Run baseline = load_baseline(path);
  if (baseline.checks.empty() ||
      (!baseline.context.command.empty() && baseline.context.command != "check")) {
    throw InputError(path + ": has no checks of perf; make a baseline with `perfrig check --json`");
  }
  if (baseline.checks.size() > kMostChecks) {
    throw InputError(fmt::format("{}: a baseline may have at most {} checks", path, kMostChecks));
  }
  return baseline.checks;
}

Results held_against(Results results, const Words& subjects, const CheckBaseline& baseline) {
  Words old_subjects;
  for (const Check& old : baseline.checks) {
    if (std::ranges::count(old_subjects, old.subject) == 0) old_subjects.push_back(old.subject);
  }
  Words unused = old_subjects;
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    const std::string& old = std::ranges::count(old_subjects, subjects[i]) > 0 ? subjects[i]
                             : subjects.size() == old_subjects.size()          ? old_subjects[i]
                                                                      : old_subjects.back();
    results = with_subject_held(std::move(results), subjects[i], baseline, old);
    std::erase(unused, old);
  }
  if (!unused.empty()) {
    results.notes.push_back("The baseline also has " + join(unused, ", ") +
                            ", which this run has not.");
  }
  return results;
}

}  // namespace perfrig::harness::conformance
