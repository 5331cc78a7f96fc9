// A simulated machine, ready to count on, with its system calls tallied.
#pragma once

#include <utility>

#include "harness/sim/simulated_executor.h"
#include "perfrig/counting/counters.h"
#include "perfrig/kernel/counting_kernel.h"

namespace perfrig::harness {

struct Simulation {
  explicit Simulation(SimMachine machine, std::uint64_t seed = 1)
      : kernel(std::move(machine)), executor(kernel, tally, seed) {}

  Counters open(EventList events, const Target& target, const CountingOptions& options = {}) {
    return {std::move(events), target, options, counting, executor};
  }

  SyscallTally tally;
  SimulatedKernel kernel;
  CountingKernel counting{kernel, tally};
  SimulatedExecutor executor;
};

}  // namespace perfrig::harness
