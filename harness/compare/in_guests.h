// What each form of `perfrig compare` asks of a guest.
#pragma once

#include <string>
#include <vector>

#include "harness/compare/programs/comparison.h"
#include "harness/compare/request.h"
#include "harness/compare/strategies/on_host.h"
#include "harness/compare/strategies/sweep.h"
#include "harness/guest/choice.h"
#include "harness/results/results.h"

namespace perfrig::harness {

// One boot, and the scenarios that are measured in it.
struct GuestSweep {
  TaggedGuest guest;
  std::vector<Scenario> scenarios;
};

// By default 64 events, on 2 and 8 CPUs or on all of a shape's. Throws InputError.
std::vector<GuestSweep> plan_guest_sweeps(const GuestChoice& choice, Sweep sweep);

// One step for each scenario. Counts hardly vary, so an emulated guest runs one round by default.
GuestJob sweep_job(const GuestSweep& planned, const CompareRequest& request, HostRounds rounds);

// Adds to `job` one step, and the programs and files that the commands name.
GuestJob command_job(const CommandComparison& comparison, GuestJob job);

// The counts to measure in one guest. A plain guest exists for its own count only.
std::vector<int> counts_in(const Guest& guest, const GuestChoice& choice,
                           const std::vector<int>& asked);

}  // namespace perfrig::harness
