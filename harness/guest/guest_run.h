// Runs perfrig's own commands in a guest, and returns what they found as rows of the host's run.
#pragma once

#include <string>
#include <vector>

#include "harness/guest/choice.h"
#include "harness/results/run.h"

namespace perfrig::harness {

// Runs the steps of `job`, whose arguments are perfrig's without the program. A result that
// `accept` refuses ends the guest, with the exception that the step's exit status stands for.
void run_perfrig_in_guest(const Guest& guest, GuestJob job,
                          const std::function<bool(const StepResult&)>& accept);

struct GuestEnding {
  Context context;
  int status = 0;
};

// The same for steps that take --json. Adds each one's run file to `run` at once, so that `run`
// keeps it if a later step throws. Gives the last step's context and exit status.
GuestEnding add_guest_runs(Run& run, const TaggedGuest& guest, GuestJob job);

// Adds `inner`, made inside `guest`, to `run`. What was the host's there is the guest's here.
// Under emulation, times are tagged "emulated" and lose their verdicts.
void merge_guest_run(Run& run, Run inner, const TaggedGuest& guest);

}  // namespace perfrig::harness
