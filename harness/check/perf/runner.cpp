#include "harness/check/perf/runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <thread>

#include "harness/check/perf/gate.h"
#include "harness/results/steps.h"
#include "harness/system/files.h"
#include "harness/system/progress.h"

namespace perfrig::harness::conformance {
namespace {

std::vector<Subject> identified(const CheckRequest& request, const std::string& folder) {
  std::vector<Subject> subjects = request.subjects;
  for (Subject& subject : subjects) {
    if (subject.self) continue;
    Lab lab(subject, "", folder, request.limit);
    std::optional<std::string> trouble;
    try {
      const Finished told = lab.attempt({"version", "--build-options"});
      read_version(subject, told.out);
      // The statuses of a loader, and of a shell that cannot start a program.
      if (told.status == 126 || told.status == 127) trouble = excerpt(told.err);
    } catch (const CheckEnded& ended) {
      trouble = ended.what();
    }
    // Any other keeps its file's name, and the checks will say what is wrong with it.
    if (trouble && request.first_is_before && &subject == &subjects.front()) {
      throw InputError("--before " + subject.program + " does not run: " + *trouble);
    }
  }
  if (request.first_is_before && subjects.front().name == subjects.back().name) {
    subjects.front().name += " (before)";
    subjects.back().name += " (after)";
  }
  name_apart(subjects);
  return subjects;
}

Judgement judge_in(Lab& lab, PerfCheck check) {
  check.needs.insert(check.needs.begin(), kWorkloadRuns);
  check.needs.push_back({"", [](Lab& ready) { ready.forget_steps(); }});
  Judgement judgement = check.judge(lab);
  if (judgement.result != Result::kFail) return judgement;
  judgement.symptoms = lab.symptoms_of(judgement);
  for (Symptom& symptom : judgement.symptoms) {
    symptom.reproduce = whole_reproducer(lab.subject(), symptom.reproduce);
  }
  judgement.reproduce = judgement.symptoms.front().reproduce;
  return judgement;
}

// Runs the checks that need no guest.
class HostRunner {
 public:
  HostRunner(const CheckRequest& request, const ScratchFolder& labs)
      : request_(request), labs_(labs), hangs_in_a_row_(request.subjects.size()) {}

  std::string folder_of(const Check& row) const {
    return labs_ / fmt::format("{}-{}", place_of(row.subject) + 1, row.name);
  }

  Results run(const Subject& subject, const PerfCheck& check) {
    show_progress(subject.name + ": " + check.name);
    std::atomic<int>& hangs = hangs_in_a_row_[place_of(subject.name)];
    const std::string folder = folder_of({check.name, subject.name});
    discard_folder(folder);
    // A subject that hangs at everything would otherwise take over an hour.
    Lab lab(subject, check.name, folder, request_.limit,
            hangs >= 2 ? std::chrono::seconds(3) : request_.limit);
    const Judgement judgement = judge_in(lab, check);
    if (judgement.result == Result::kFail || judgement.cause == Check::Cause::kBroken) lab.keep();
    if (const std::optional<bool> hung = lab.hung()) hangs = *hung ? hangs + 1 : 0;
    return check.results(subject.name, judgement);
  }

  // Each check for every subject before the next, so that they meet the same load, and a run that
  // is cut short can still compare them.
  Results run_all(const PerfChecks& checks) {
    const std::size_t subjects = request_.subjects.size();
    std::vector<Results> parts(checks.size() * subjects);
    std::atomic<bool> stopped = false;
    for (const bool alone : {false, true}) {
      std::atomic<std::size_t> next = 0;
      const auto work = [&] {
        for (std::size_t i = next++; i < parts.size() && !stopped; i = next++) {
          const PerfCheck& check = checks[i / subjects];
          if (runs_alone(check) != alone) continue;
          parts[i] = attempt([&] { return run(request_.subjects[i % subjects], check); });
          if (!parts[i].unfinished.empty()) stopped = true;
        }
      };
      std::vector<std::jthread> others;
      for (std::size_t job = 1; !alone && job < request_.jobs; ++job) others.emplace_back(work);
      work();
    }
    Results results;
    for (Results& part : parts) results += std::move(part);
    return results;
  }

  std::size_t place_of(const std::string& subject) const {
    return static_cast<std::size_t>(std::ranges::find(request_.subjects, subject, &Subject::name) -
                                    request_.subjects.begin());
  }

 private:
  const CheckRequest& request_;
  const ScratchFolder& labs_;
  std::vector<std::atomic<int>> hangs_in_a_row_;
};

}  // namespace

Results run_perf_checks(CheckRequest request) {
  ScratchFolder labs(request.folder, "perfrig-check");
  request.subjects = identified(request, labs / "version");
  std::map<std::string_view, PerfChecks> by_guest;
  for (const PerfCheck& check : request.checks) {
    by_guest[request.guests ? guest_of(check) : ""].push_back(check);
  }
  const PerfChecks here = by_guest[""];
  by_guest.erase("");
  // First, so that a bad kernel or program is refused before the wait.
  Results from_guests =
      run_each(by_guest, [&](const auto& guest) { return check_in_guest(request, guest.second); });
  HostRunner host(request, labs);
  Results results = identities_of(request.subjects);
  if (!must_stop(from_guests)) results += host.run_all(here);
  results += std::move(from_guests);
  std::ranges::stable_sort(results.checks, {},
                           [&](const Check& row) { return host.place_of(row.subject); });
  results = gated(std::move(results), request, [&](const Subject& subject, const PerfCheck& check) {
    return host.run(subject, check).checks.front();
  });

  for (const Check& row : results.checks) {
    if (!is_new_failure(row) && !is_inconclusive(row)) discard_folder(host.folder_of(row));
  }
  if (!std::filesystem::is_empty(labs.path())) {
    labs.keep();
    results.notes.push_back("The failed checks' files, with a commands.log each, are kept in " +
                            labs.path() + ".");
  }
  if (!request.new_known_path.empty() && results.unfinished.empty()) {
    write_file(request.new_known_path, to_csv(updated_list(request.known.value_or(KnownList()),
                                                           request.subjects, results.checks)));
  }
  return results;
}

void prepare_reproducer(CheckRequest request) {
  const ScratchFolder labs(request.folder, "perfrig-check");
  request.subjects = identified(request, labs / "version");
  const Subject subject = request.subjects.empty() ? self_subject() : request.subjects.front();
  Lab lab(subject, "", labs / "lab", request.limit);
  const Judgement judgement =
      request.checks.empty() ? Result::kPass : judge_in(lab, request.checks.front());
  lab.copy_made_up_files(".");
  skip_unless(judgement.result != Result::kSkip, "the check is skipped here: " + judgement.detail);
}

}  // namespace perfrig::harness::conformance
