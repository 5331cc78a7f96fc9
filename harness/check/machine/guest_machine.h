// A guest as the subject of `perfrig machine`.
#pragma once

#include <string>
#include <vector>

#include "harness/guest/guest.h"
#include "harness/results/run.h"
#include "harness/snapshots/machine.h"

namespace perfrig::harness {

// Runs `perfrig machine` with `arguments` inside. The context is the guest's.
Run machine_in_guest(const Guest& guest, const std::vector<std::string>& arguments);

// The guest's topology and PMUs.
Machine capture_guest(const Guest& guest);

}  // namespace perfrig::harness
