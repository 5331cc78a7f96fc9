// Runs checks on subjects, each in a lab of its own, so that whatever a subject does in one check
// the rest go on. The folder of a check that newly fails or is broken is kept; all else is removed.
#pragma once

#include "harness/check/perf/baseline.h"
#include "harness/check/perf/catalogue.h"
#include "harness/check/perf/known_list.h"
#include "harness/guest/choice.h"

namespace perfrig::harness::conformance {

struct CheckRequest {
  std::vector<Subject> subjects;
  // There are two, and the second is held against the first.
  bool first_is_before = false;
  PerfChecks checks;
  // For each command.
  std::chrono::milliseconds limit = std::chrono::seconds(15);
  // How many checks run at once.
  std::size_t jobs = 1;
  // Where the labs are made; empty for the folder of temporary files.
  std::string folder;
  // With this, the checks that name a guest run in one.
  std::optional<GuestChoice> guests;
  // What a wrapper script runs, and so the guest needs too.
  Words guest_programs;
  std::optional<CheckBaseline> baseline;
  std::optional<KnownList> known;
  // The run has more generated cases than a list has counted.
  bool further_cases = false;
  // The run leaves out generated cases, so it cannot say that a listed failure is gone.
  bool some_cases = false;
  // Where to write that list as it should be after this run.
  std::string new_known_path;
};

// A row for each subject and check, in that order, as far as the run gets; and the subjects'
// versions and files. Throws InputError for a subject that cannot be started.
Results run_perf_checks(CheckRequest request);

// Writes into the current folder the workload, and the files that the request's one check makes up.
// It runs it to see which. Throws InputError rather than replace a file.
void prepare_reproducer(CheckRequest request);

// Runs `checks`, which all name one shape, by running `perfrig check` in such a guest. If it is
// missing or breaks, those that it did not finish are skips.
Results check_in_guest(const CheckRequest& request, const PerfChecks& checks);

}  // namespace perfrig::harness::conformance
