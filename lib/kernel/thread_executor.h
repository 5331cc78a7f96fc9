// The Executor of a real kernel: each worker is a pinned thread that takes no signals.
#pragma once

#include "perfrig/kernel/executor.h"
#include "perfrig/kernel/syscall_tally.h"

namespace perfrig {

class ThreadExecutor final : public Executor {
 public:
  // `tally` gets the calls that start, move, wake and end threads, but not the C library's own
  // bookkeeping for a thread (its stack, signal mask and the like).
  explicit ThreadExecutor(SyscallTally& tally) : tally_(tally) {}

  std::unique_ptr<Worker> start(Cpu cpu, std::function<void()> job) override;
  void reserve_descriptors(std::size_t count) override;

 private:
  SyscallTally& tally_;
};

}  // namespace perfrig
