#include "harness/check/perf/baseline.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/check/perf/catalogue.h"
#include "harness/results/run_file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {
namespace {

// The cases of `symptom` that `old` lacks; nothing if it lacks the symptom itself.
std::optional<Words> new_cases(const Symptom& symptom, const Check& old) {
  std::optional<Words> cases;
  for (const Symptom& before : old.symptoms) {
    if (before.name != symptom.name) continue;
    if (!cases) cases = symptom.cases;
    std::erase_if(*cases, [&](auto& name) { return std::ranges::count(before.cases, name) > 0; });
  }
  return cases;
}

Words subjects_of(const CheckBaseline& baseline) {
  Words subjects;
  for (const Check& old : baseline.checks) {
    if (std::ranges::count(subjects, old.subject) == 0) subjects.push_back(old.subject);
  }
  return subjects;
}

Results with_subjects_gaps(Results results, const std::string& subject,
                           const std::vector<Check>& old_rows, bool partial) {
  const PerfChecks all = all_perf_checks();
  Words left_out;
  Words by_name;
  Words other_cases;
  for (const Check& old : old_rows) {
    if (old.cause == Check::Cause::kRemoved) continue;
    const auto now = std::ranges::find_if(results.checks, [&](const Check& check) {
      return check.subject == subject && check.name == old.name;
    });
    if (now != results.checks.end()) {
      if (now->result != Result::kFail || old.result != Result::kFail) continue;
      if (old.symptoms.empty()) {
        by_name.push_back(old.name);
      } else if (old.case_set != now->case_set) {
        other_cases.push_back(old.name);
      }
    } else if (partial || std::ranges::count(all, old.name, &PerfCheck::name) > 0) {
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
  Words unmatched;
  for (const Check& now : results.checks) {
    if (now.subject == subject && now.result == Result::kFail && !now.baseline) {
      unmatched.push_back(now.name);
    }
  }
  const std::string& old_subject = old_rows.front().subject;
  if (subject != old_subject) {
    results.notes.push_back(subject + " is held against the baseline's " + old_subject + ".");
  }
  const auto note = [&](const std::string& lead, const Words& names) {
    if (!names.empty()) results.notes.push_back(lead + ": " + first_few(names) + ".");
  };
  note("Not run, though the baseline has them for " + old_subject, left_out);
  note("The baseline lacks these, so only the list of known failures says if they are new",
       unmatched);
  note("The baseline has no symptoms, so these match by name, however they fail now", by_name);
  note("The baseline ran other cases, so these match by symptom, however many fail", other_cases);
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

Check held_against(Check check, const Check& old) {
  if (old.cause == Check::Cause::kRemoved) return check;
  check.baseline = old.result;
  if (check.cause == Check::Cause::kMissingFeature && old.result == Result::kPass) {
    check.result = Result::kFail;
    check.detail = "passed in the baseline, but " + check.detail;
    check.symptoms = {{.name = "the build lacks the feature", .detail = check.detail}};
  }
  if (check.result != Result::kFail || old.result != Result::kFail) return check;
  for (Symptom& symptom : check.symptoms) {
    const std::optional<Words> cases = new_cases(symptom, old);
    symptom.known = symptom.known || old.symptoms.empty() ||
                    (cases && (cases->empty() || old.case_set != check.case_set));
    if (symptom.known) continue;
    symptom.detail =
        (cases ? "fails in more cases (" + first_few(*cases) + "): " : "fails in a new way: ") +
        symptom.detail;
  }
  check.known = std::ranges::all_of(check.symptoms, &Symptom::known);
  return check;
}

std::vector<Check> counterpart(const CheckBaseline& baseline, const Words& subjects,
                               std::size_t index) {
  const Words old = subjects_of(baseline);
  const std::string& name = std::ranges::count(old, subjects[index]) > 0 ? subjects[index]
                            : subjects.size() == old.size()              ? old[index]
                                                                         : old.back();
  std::vector<Check> rows = baseline.checks;
  std::erase_if(rows, [&](const Check& row) { return row.subject != name; });
  return rows;
}

Results with_baseline_gaps(Results results, const Words& subjects, const CheckBaseline& baseline) {
  Words unused = subjects_of(baseline);
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    const std::vector<Check> old = counterpart(baseline, subjects, i);
    results = with_subjects_gaps(std::move(results), subjects[i], old, baseline.partial);
    std::erase(unused, old.front().subject);
  }
  if (!unused.empty()) {
    results.notes.push_back("The baseline also has " + join(unused, ", ") +
                            ", which this run has not.");
  }
  return results;
}

}  // namespace perfrig::harness::conformance
