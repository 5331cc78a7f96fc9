#include "harness/check/perf/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "harness/results/steps.h"
#include "harness/system/files.h"
#include "harness/system/progress.h"

namespace perfrig::harness::conformance {
namespace {

Subject identified(Subject subject, const std::string& folder, std::chrono::milliseconds limit) {
  if (subject.self) return subject;
  Lab lab(subject, folder, limit);
  try {
    read_version(subject, lab.attempt({"version", "--build-options"}).out);
  } catch (const CheckEnded&) {
    // It keeps its file's name, and the checks will say what is wrong with it.
  }
  return subject;
}

// The labs' paths start with `prefix`.
Results check_on_host(const Subject& subject, const PerfChecks& checks, const std::string& prefix,
                      std::chrono::milliseconds limit) {
  int hangs_in_a_row = 0;
  return run_in_turn(checks, [&](PerfCheck check) {
    show_progress(subject.name + ": " + check.name);
    // A subject that hangs at everything would otherwise take a quarter of an hour.
    Lab lab(subject, prefix + check.name, limit,
            hangs_in_a_row >= 2 ? std::chrono::seconds(3) : limit);
    check.needs.insert(check.needs.begin(), kWorkloadRuns);
    Results results = check.results(subject.name, check.judge(lab));
    if (Check& row = results.checks.front(); row.result == Result::kFail)
      row.reproduce = lab.keep();
    if (const std::optional<bool> hung = lab.hung())
      hangs_in_a_row = *hung ? hangs_in_a_row + 1 : 0;
    return results;
  });
}

}  // namespace

Results run_perf_checks(CheckRequest request) {
  ScratchFolder labs(request.folder, "perfrig-check");
  std::vector<Subject>& subjects = request.subjects;
  for (Subject& subject : subjects) subject = identified(subject, labs / "version", request.limit);
  name_apart(subjects);

  std::map<std::string_view, PerfChecks> by_guest;
  for (const PerfCheck& check : request.checks) {
    by_guest[request.guests ? guest_of(check) : ""].push_back(check);
  }
  const PerfChecks here = by_guest[""];
  by_guest.erase("");
  // First, so that a bad kernel or program is refused before the wait.
  Results from_guests =
      run_each(by_guest, [&](const auto& guest) { return check_in_guest(request, guest.second); });
  Results results;
  Words names;
  for (const Subject& subject : subjects) {
    names.push_back(subject.name);
    if (!subject.version.empty()) results.versions[subject.name] = subject.version;
    if (must_stop(from_guests) || !results.unfinished.empty()) continue;
    results += check_on_host(subject, here, labs / fmt::format("{}-", names.size()), request.limit);
  }
  results += std::move(from_guests);
  std::ranges::stable_sort(results.checks, {},
                           [&](const Check& row) { return std::ranges::find(names, row.subject); });

  if (!std::filesystem::is_empty(labs.path())) {
    labs.keep();
    results.notes.push_back("The failed checks' files, with a commands.log each, are kept in " +
                            labs.path() + ".");
  }
  return request.baseline ? held_against(std::move(results), names, *request.baseline) : results;
}

}  // namespace perfrig::harness::conformance
