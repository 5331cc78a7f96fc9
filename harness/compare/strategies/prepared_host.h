// This machine, made ready to be measured, and put back as it was afterwards.
#pragma once

#include <optional>

#include "harness/compare/probes/pinning.h"
#include "perfrig/counting/counters.h"

namespace perfrig::harness {

class PreparedHost {
 public:
  // Throws Unavailable, saying what to do, if this user may not count CPU-wide.
  PreparedHost();

  // The online CPUs that this process's cpuset allows.
  const CpuMap& usable() const { return usable_; }

  // Moves the caller to the first of `cpus`, and leaves it free to run on all of them.
  static void start_on(const CpuMap& cpus);

 private:
  Pinning pinning_;
  CpuMap usable_;
  // The first open and the last close of each kind of software event patch the kernel's code,
  // which interrupts every CPU. Holding one of each keeps that out of the trials.
  std::optional<Counters> held_;
};

}  // namespace perfrig::harness
