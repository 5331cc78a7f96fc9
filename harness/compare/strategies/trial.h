// One life of an event list, from open to close, and what each phase of it cost.
#pragma once

#include <functional>
#include <optional>

#include "harness/results/scenario.h"
#include "harness/sim/phase_cost.h"
#include "perfrig/events/event_list.h"
#include "perfrig/kernel/executor.h"
#include "perfrig/kernel/kernel.h"
#include "perfrig/kernel/syscall_tally.h"

namespace perfrig::harness {

inline constexpr int kKindsOfEvent = 4;

// Page faults, context switches, migrations and minor faults in turn, in groups of `group`.
EventList software_events(int events, int group = 1);

// A kernel to run trials on, and its probes.
struct TrialRig {
  Kernel& kernel;
  // It adds its own system calls to `tally`; the kernel's are added by the trial.
  Executor& executor;
  SyscallTally& tally;
  std::function<std::optional<std::uint64_t>()> count_ipis;
  bool timed = false;
  // Of the calling thread alone, so it is not asked about a strategy with threads.
  std::function<std::optional<std::uint64_t>()> count_cross_calls;
};

// Throws if any counter did not open or could not be read, since the cost would then be too low.
CostByPhase run_trial(const TrialRig& rig, const Scenario& scenario, const Side& side,
                      const CpuMap& cpus);

}  // namespace perfrig::harness
