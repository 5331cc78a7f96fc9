// Runs perfrig's own commands in a guest, and returns what they found as rows of the host's run.
#pragma once

#include <string>
#include <vector>

#include "harness/guest/guest.h"
#include "harness/results/run.h"

namespace perfrig::harness {

// A guest that is one of a run's several.
struct TaggedGuest {
  Guest guest;
  // What sets its rows apart from those of the first kernel and shape.
  std::string variant;
};

// Runs each step of `job`, whose arguments are perfrig's without the program and without --json,
// and adds its run file to `run` at once, so that `run` keeps it if a later step throws. A step's
// exit status of 2, 3 or 77 without a run file becomes the exception that it stands for.
void add_guest_runs(Run& run, const TaggedGuest& guest, GuestJob job);

// The run of one command, such as {"check", "--perf", path}, which needs `programs` beside perfrig.
Run perfrig_in_guest(const Guest& guest, std::vector<std::string> arguments,
                     std::vector<std::string> programs = {});

// Adds `inner`, made inside `guest`, to `run`. What was the host's there is the guest's here.
// Under emulation, times are tagged "emulated" and lose their verdicts.
void merge_guest_run(Run& run, Run inner, const TaggedGuest& guest);

}  // namespace perfrig::harness
