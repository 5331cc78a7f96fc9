// Runs checks on subjects, each in a lab of its own, so that whatever a subject does in one check
// the rest go on. The folder of a failed check is kept; all else is removed.
#pragma once

#include "harness/check/perf/baseline.h"
#include "harness/check/perf/catalogue.h"
#include "harness/guest/choice.h"

namespace perfrig::harness::conformance {

struct CheckRequest {
  std::vector<Subject> subjects;
  PerfChecks checks;
  // For each command.
  std::chrono::milliseconds limit = std::chrono::seconds(15);
  // Where the labs are made; empty for the folder of temporary files.
  std::string folder;
  // With this, the checks that name a guest run in one.
  std::optional<GuestChoice> guests;
  // What a wrapper script runs, and so the guest needs too.
  Words guest_programs;
  std::optional<CheckBaseline> baseline;
};

// A row for each subject and check, in that order, as far as the run gets; and the subjects'
// versions. Throws InputError for a subject that cannot be started.
Results run_perf_checks(CheckRequest request);

// Runs `checks`, which all name one shape, by running `perfrig check` in such a guest. If it is
// missing or breaks, those that it did not finish are skips.
Results check_in_guest(const CheckRequest& request, const PerfChecks& checks);

}  // namespace perfrig::harness::conformance
