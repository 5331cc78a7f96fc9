// Both forms of `perfrig compare` in guests. Each adds rows to `run` as they are measured, so that
// it keeps them if a guest then fails.
#pragma once

#include <string>
#include <vector>

#include "harness/guest/choice.h"
#include "harness/measure/commands/comparison.h"
#include "harness/measure/strategies/on_host.h"
#include "harness/measure/strategies/sweep.h"
#include "harness/results/run.h"

namespace perfrig::harness {

// One boot, and the cells that are measured in it.
struct GuestSweep {
  TaggedGuest guest;
  std::vector<SweepCell> cells;
};

// By default 64 events, on 2 and 8 CPUs or on all of a shape's. Throws InputError.
std::vector<GuestSweep> plan_guest_sweeps(const GuestChoice& choice, Sweep sweep);

// One step for each cell. Counts hardly vary, so an emulated guest runs one round by default.
GuestJob sweep_job(const GuestSweep& planned, const Sweep& sweep, HostRounds rounds, bool strace,
                   std::uint64_t seed);

// Adds to `job` one step, and the programs and files that the commands name. Under emulation
// it has no gate on time; throws Unavailable if that leaves none.
GuestJob command_job(const Guest& guest, CommandComparison comparison, GuestJob job);

// Each guest has the whole of the comparison's budget.
void compare_commands_in_guests(const GuestChoice& choice, const CommandComparison& comparison,
                                const GuestJob& extras, Run& run);

}  // namespace perfrig::harness
