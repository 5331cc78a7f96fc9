// One life of an event list, from open to close, and what each phase of it cost.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "harness/results/measurement.h"
#include "harness/results/scenario.h"
#include "harness/sim/phase_cost.h"
#include "perfrig/events/event_list.h"
#include "perfrig/kernel/executor.h"
#include "perfrig/kernel/kernel.h"
#include "perfrig/kernel/syscall_tally.h"

namespace perfrig::harness {

// Page faults, context switches, migrations and minor faults in turn, in groups of `group`.
EventList software_events(int events, int group = 1);

struct TrialPhase {
  SyscallTally::Counts syscalls{};
  std::optional<double> ipis;
  std::optional<double> time_ns;
  // From the first read's end to the last one's; in the read phase only.
  std::optional<double> skew_ns;
};

// In the order of kPhases.
using Trial = std::array<TrialPhase, kPhases.size()>;

// A kernel to run trials on, and its probes.
struct TrialRig {
  Kernel& kernel;
  // It adds its own system calls to `tally`; the kernel's are added by the trial.
  Executor& executor;
  SyscallTally& tally;
  std::function<std::optional<std::uint64_t>()> count_ipis;
  bool timed = false;
};

// Throws if any counter did not open or could not be read, since the cost would then be too low.
Trial run_trial(const TrialRig& rig, const Scenario& scenario, const Side& side,
                const CpuMap& cpus);

// A row for each phase and metric, with a sample from each trial.
std::vector<Measurement> rows_of_trials(const Scenario& scenario, const Side& side,
                                        const std::vector<Trial>& trials);

}  // namespace perfrig::harness
