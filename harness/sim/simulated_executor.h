// Workers without threads: those that are awake run, in a seeded order, whenever the caller waits.
// So thousands of them are cheap, and their counts exact.
#pragma once

#include <random>
#include <vector>

#include "harness/sim/simulated_kernel.h"
#include "perfrig/kernel/executor.h"
#include "perfrig/kernel/syscall_tally.h"

namespace perfrig::harness {

class SimulatedExecutor final : public Executor {
 public:
  // `tally` gets the calls that threads would make if none of them had to wait for another.
  SimulatedExecutor(SimulatedKernel& kernel, SyscallTally& tally, std::uint64_t seed)
      : kernel_(kernel), tally_(tally), random_(seed) {}

  std::unique_ptr<Worker> start(Cpu cpu, std::function<void()> job) override;
  void reserve_descriptors(std::size_t count) override;

 private:
  class SimulatedWorker;
  void run_awake_workers();

  SimulatedKernel& kernel_;
  SyscallTally& tally_;
  std::mt19937_64 random_;
  std::vector<SimulatedWorker*> awake_;
};

}  // namespace perfrig::harness
