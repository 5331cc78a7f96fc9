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

// The same for steps that take --json, whose results it joins; a guest that fails or cannot be had
// leaves an unfinished part after them. The context is the guest's own.
Run results_from_guest(const TaggedGuest& guest, GuestJob job);

// The results of `inner`, which was made inside `guest`: what was the host's there is the guest's
// here. Under emulation, times are marked and lose their verdicts.
Results seen_from_outside(Run inner, const TaggedGuest& guest);

}  // namespace perfrig::harness
