#include "harness/check/perf/gate.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/results/steps.h"

namespace perfrig::harness::conformance {
namespace {

bool looks_worse(const Check& row) { return is_new_failure(row) || is_inconclusive(row); }

bool newly_crashes(const Check& row) {
  return is_new_failure(row) && std::ranges::any_of(row.symptoms, [](const Symptom& symptom) {
           return symptom.name == kCrash && !symptom.known;
         });
}

// All that the build before has been seen to do.
Check with_another_run(Check before, const Check& again) {
  if (again.result == Result::kSkip) return before;
  if (before.result != Result::kFail) return again;
  for (const Symptom& symptom : again.symptoms) {
    const bool seen = std::ranges::any_of(before.symptoms, [&](const Symptom& old) {
      return old.name == symptom.name && old.cases == symptom.cases;
    });
    if (!seen) before.symptoms.push_back(symptom);
  }
  return before;
}

// What one subject's rows are held against.
class Standard {
 public:
  Standard(const CheckRequest& request, const KnownList& list, std::size_t subject)
      : request_(request), list_(list), subject_(request.subjects[subject]) {
    if (request.baseline)
      old_ = counterpart(*request.baseline, names_of(request.subjects), subject);
  }

  // `before` is the row of --before, if the run has one.
  Check judge(Check row, const Check* before) const {
    const auto old = std::ranges::find(old_, row.name, &Check::name);
    // A perfrig with more checks must not fail the build that made the baseline.
    const bool is_newer = request_.baseline && !request_.known && old == old_.end();
    row = with_listed(std::move(row), subject_, is_newer ? upstream_ : list_);
    for (Symptom& symptom : row.symptoms) {
      symptom.known = symptom.listed && (request_.known || is_newer);
    }
    row.known = !row.symptoms.empty() && std::ranges::all_of(row.symptoms, &Symptom::known);
    if (old != old_.end()) row = held_against(std::move(row), *old);
    if (before != nullptr) row = held_against(std::move(row), *before);
    if (request_.first_is_before && is_new_failure(row) &&
        row.baseline.value_or(Result::kSkip) == Result::kSkip) {
      row.known = true;
      row.cause = Check::Cause::kUncompared;
      row.detail = "--before has no result to compare; " + row.detail;
    }
    const auto fresh = std::ranges::find(row.symptoms, false, &Symptom::known);
    if (!row.known && fresh != row.symptoms.end() &&
        (fresh != row.symptoms.begin() || row.baseline == Result::kFail)) {
      row.detail = fresh->detail;
      row.reproduce = fresh->reproduce;
    }
    return row;
  }

  // The best of three more runs. `before` is run again too, and gains what it shows. Load causes
  // no crash, so a second one counts at once.
  Check confirmed(Check row, Check* before, const Rerun& rerun) const {
    const PerfCheck& check = *std::ranges::find(request_.checks, row.name, &PerfCheck::name);
    const Check first = row;
    int worse = 0;
    int fine = 0;
    while (worse < 2 && fine < 2) {
      if (before != nullptr) {
        *before = with_another_run(*before, rerun(request_.subjects.front(), check));
      }
      row = judge(rerun(subject_, check), before);
      if (newly_crashes(first) && newly_crashes(row)) return row;
      ++(looks_worse(row) ? worse : fine);
    }
    if (row.result == Result::kPass && first.result == Result::kFail) {
      row.result = Result::kWarn;
      row.detail =
          fmt::format("passed in two of {} runs, but at first {}", 1 + worse + fine, first.detail);
    }
    return row;
  }

 private:
  const CheckRequest& request_;
  const KnownList& list_;
  const Subject& subject_;
  const KnownList upstream_ = upstream_list();
  std::vector<Check> old_;
};

Check* row_before(Results& results, const CheckRequest& request, const std::string& name) {
  if (!request.first_is_before) return nullptr;
  const auto row = std::ranges::find_if(results.checks, [&](const Check& check) {
    return check.subject == request.subjects.front().name && check.name == name;
  });
  return row == results.checks.end() ? nullptr : &*row;
}

Results with_remarks(Results results, const CheckRequest& request) {
  Words other_cases;
  for (Check& row : results.checks) {
    if (!request.first_is_before) break;
    row.reference = row.subject == request.subjects.front().name;
    const Check* before = row_before(results, request, row.name);
    if (row.reference) {
      row.known = row.result == Result::kFail;
    } else if (row.known && row.baseline == Result::kFail && row.case_set != before->case_set) {
      other_cases.push_back(row.name);
    }
  }
  if (!other_cases.empty()) {
    results.notes.push_back(
        "The builds ran other cases, so these match by symptom, however many fail: " +
        first_few(other_cases) + ".");
  }
  if (request.known) {
    Words names;
    for (const PerfChecks& checks : {all_perf_checks(), request.checks}) {
      for (const PerfCheck& check : checks) names.push_back(check.name);
    }
    std::vector<Check> whole = results.checks;
    std::erase_if(whole, [&](auto& row) { return request.some_cases && !row.case_set.empty(); });
    results += {.notes = review_list(*request.known, request.subjects, whole, names)};
  }
  if (!request.baseline) return results;
  return with_baseline_gaps(std::move(results), names_of(request.subjects), *request.baseline);
}

// A list knows only the cases that were run to make it.
Words notes_on_further_cases(const std::vector<Check>& rows) {
  Words unlisted;
  for (const Check& row : rows) {
    if (row.on == Place::kSim && is_new_failure(row) &&
        !std::ranges::all_of(row.symptoms, &Symptom::listed)) {
      unlisted.push_back(row.name);
    }
  }
  if (unlisted.empty()) return {};
  return {
      "The list of failures may lack an old one that only the cases of --generate show; "
      "--before tells whether an earlier build has it: " +
      first_few(unlisted) + "."};
}

}  // namespace

Results gated(Results results, const CheckRequest& request, const Rerun& rerun) {
  using Clock = std::chrono::steady_clock;
  const bool is_gate = request.first_is_before || request.baseline || request.known;
  KnownList list = request.known ? *request.known : is_gate ? KnownList() : upstream_list();
  for (KnownFailure& entry : list) {
    const auto row = std::ranges::find(results.checks, entry.check, &Check::name);
    if (!request.further_cases || row == results.checks.end() || row->on != Place::kSim) continue;
    entry.cases.reset();
    results += {.notes = {"With --generate, a known symptom of generated cases is known however "
                          "many of them fail."}};
  }
  // Once a failure has settled the status, the others get only a little time.
  Clock::time_point deadline = Clock::time_point::max();
  for (std::size_t i = request.first_is_before ? 1 : 0; i < request.subjects.size(); ++i) {
    const Standard standard(request, list, i);
    for (Check& row : results.checks) {
      if (row.subject != request.subjects[i].name) continue;
      Check* before = row_before(results, request, row.name);
      row = standard.judge(row, before);
      if (!is_gate || !looks_worse(row) || row.on == Place::kGuest || must_stop(results) ||
          Clock::now() > deadline) {
        continue;
      }
      const Check first = row;
      const Results stopped = attempt([&] {
        row = standard.confirmed(row, before, rerun);
        return Results();
      });
      results += {.unfinished = stopped.unfinished};
      if (is_new_failure(first) && row.result == Result::kFail && row.known) {
        results.notes.push_back(
            fmt::format("{} is known to fail {}. In one run it seemed worse: {}", row.subject,
                        row.name, first.detail));
      }
      if (is_new_failure(row))
        deadline = std::min(deadline, Clock::now() + std::chrono::seconds(5));
    }
  }
  if (request.further_cases && !list.empty() && !request.first_is_before)
    results += {.notes = notes_on_further_cases(results.checks)};
  return with_remarks(std::move(results), request);
}

}  // namespace perfrig::harness::conformance
