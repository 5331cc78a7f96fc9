#include "harness/check/perf/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "harness/check/perf/in_guest.h"
#include "harness/system/files.h"
#include "harness/system/progress.h"

namespace perfrig::harness::conformance {
namespace {

void identify(Subject& subject, const std::string& folder, std::chrono::milliseconds limit) {
  if (subject.self) return;
  Lab lab(subject, folder, limit);
  try {
    read_version(subject, lab.attempt({"version", "--build-options"}).out);
  } catch (const Broke&) {
    // It keeps its file's name, and the checks will say what is wrong with it.
  }
  discard_folder(folder);
}

Check judge_in(Lab& lab, const PerfCheck& check) {
  Check row{.name = std::string(check.name), .subject = lab.subject().name};
  try {
    require_workload(lab);
    for (const Need* need : check.needs) need->require(lab);
    const Evidence evidence = check.run(lab);
    row.result = Result::kPass;
    row.detail = evidence.seen + "; control: " + evidence.control;
  } catch (const Lacking& lack) {
    row.detail = lack.what();
  } catch (const Broke& failure) {
    row.result = Result::kFail;
    row.detail = failure.what();
    row.reproduce = lab.reproduction();
    lab.write("commands.log", lab.transcript());
  }
  if (row.result != Result::kFail) discard_folder(lab.folder());
  return row;
}

}  // namespace

Results run_perf_checks(CheckRequest request) {
  Run run;
  ScratchFolder labs(request.folder, "perfrig-check");
  for (Subject& subject : request.subjects) {
    identify(subject, labs.path() + "/version", request.limit);
  }
  name_apart(request.subjects);
  // First, so that a bad kernel or program is refused before the wait.
  const GuestRows from_guests = request.guests ? check_in_guests(request, run) : GuestRows();

  for (std::size_t place = 0; place < request.subjects.size(); ++place) {
    const Subject& subject = request.subjects[place];
    if (!subject.version.empty()) run.versions[subject.name] = subject.version;
    int hangs_in_a_row = 0;
    for (const PerfCheck& check : request.checks) {
      if (const auto row = from_guests.find({place, check.name}); row != from_guests.end()) {
        run.checks.push_back(row->second);
        continue;
      }
      show_progress(fmt::format("{}: {}", subject.name, check.name));
      Lab lab(subject, fmt::format("{}/{}-{}", labs.path(), place + 1, check.name), request.limit);
      // A subject that hangs at everything would otherwise take a quarter of an hour.
      if (hangs_in_a_row >= 2) lab.hurry(std::chrono::seconds(3));
      run.checks.push_back(judge_in(lab, check));
      if (!lab.transcript().empty()) hangs_in_a_row = lab.hung() ? hangs_in_a_row + 1 : 0;
    }
  }
  show_progress("");
  if (!std::filesystem::is_empty(labs.path())) {
    labs.keep();
    run.notes.push_back("The failed checks' files, with a commands.log each, are kept in " +
                        labs.path() + ".");
  }
  return run;
}

}  // namespace perfrig::harness::conformance
