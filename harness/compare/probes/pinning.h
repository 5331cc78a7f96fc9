// Moves the calling thread, and gives it its CPUs back. Each failure is an Unavailable.
#pragma once

#include "perfrig/kernel/kernel.h"

namespace perfrig::harness {

// The CPUs that the calling thread may run on.
CpuMap allowed_cpus(Kernel& kernel = linux_kernel());

// From now on the calling thread runs only on `cpus`.
void confine_thread(const CpuMap& cpus, Kernel& kernel = linux_kernel());

// Gives the calling thread its CPUs back on destruction.
class Pinning {
 public:
  explicit Pinning(Kernel& kernel = linux_kernel())
      : kernel_(kernel), allowed_(allowed_cpus(kernel)) {}
  Pinning(const Pinning&) = delete;
  Pinning& operator=(const Pinning&) = delete;
  ~Pinning() { kernel_.set_affinity({allowed_.begin(), allowed_.end()}); }

  // Those that the thread had.
  const CpuMap& allowed() const { return allowed_; }
  void move_to(const CpuMap& cpus) { confine_thread(cpus, kernel_); }

 private:
  Kernel& kernel_;
  CpuMap allowed_;
};

}  // namespace perfrig::harness
