// A guest as the subject of `perfrig machine`.
#pragma once

#include <string>
#include <vector>

#include "harness/guest/guest.h"
#include "harness/results/run.h"
#include "harness/snapshots/machine.h"

namespace perfrig::harness {

// Runs `perfrig machine` with `arguments` inside, and makes `run` describe the guest, context and
// all. Gives the command's exit status there.
int add_guest_machine(Run& run, const Guest& guest, const std::vector<std::string>& arguments);

// The guest's topology and PMUs.
Machine capture_guest(const Guest& guest);

}  // namespace perfrig::harness
