// The Executor seam: workers that run a job on one CPU.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>

#include "perfrig/cpumap/cpu.h"

namespace perfrig {

// Destroying a worker never waits for its CPU.
class Worker {
 public:
  virtual ~Worker() = default;

  // Has the job run once more, on the worker's CPU.
  virtual void wake() = 0;
  // Whether the job has run to its end since the last wake(), after waiting at most `limit`.
  virtual bool wait(std::chrono::nanoseconds limit) = 0;
  // Moves the worker to the caller's CPU until the next wake(), for when its own will not run it.
  virtual void recall() = 0;
};

class Executor {
 public:
  virtual ~Executor() = default;

  // A sleeping worker, or null if this process may not have one on `cpu`. `job` must not throw.
  virtual std::unique_ptr<Worker> start(Cpu cpu, std::function<void()> job) = 0;
  // Makes room for `count` more descriptors. To be called before the first start(): once threads
  // exist, each doubling of the descriptor table waits for an RCU grace period.
  virtual void reserve_descriptors(std::size_t count) = 0;
};

// Workers that are threads of this process.
Executor& thread_executor();

}  // namespace perfrig
