// Keeps CPUs busy, with one ordinary process pinned to each. They are processes because threads
// would share the measurer's address space and descriptor table, and so add IPIs and waits.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <vector>

#include "harness/results/key.h"
#include "perfrig/cpumap/cpu_map.h"

namespace perfrig::harness {

// The processes end after `limit`, on destruction, or when the thread that made them dies.
class Spinner {
 public:
  // Returns once all are spinning. Throws Unavailable if this process may not run on one of `cpus`.
  Spinner(const CpuMap& cpus, std::chrono::milliseconds limit);
  Spinner(const Spinner&) = delete;
  Spinner& operator=(const Spinner&) = delete;
  ~Spinner() { stop(); }

  // Whether all are still there. If not, what was measured since was not under load throughout.
  bool spinning() const;

 private:
  void start(Cpu cpu, std::chrono::steady_clock::time_point end);
  void stop();

  std::vector<pid_t> processes_;
};

// If busy, a spinner on each of `cpus` but the first.
class HostLoad {
 public:
  HostLoad(Load load, const CpuMap& cpus);
  // Throws if a spinner has ended, so that nothing is called busy that was not.
  void require_unbroken() const;

 private:
  std::optional<Spinner> spinner_;
};

}  // namespace perfrig::harness
