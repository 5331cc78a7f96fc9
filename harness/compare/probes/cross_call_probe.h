// Counts the calls that one subject asks other CPUs to run, with the kernel's tracepoint
// csd:csd_queue_cpu. Unlike IPIs, the count has nothing of its neighbours' in it, and is the same
// whether the other CPU takes an interrupt or polls. Wake-ups are left out: the scheduler decides
// on those.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "perfrig/support/descriptor.h"

namespace perfrig::harness {

class CrossCallProbe {
 public:
  enum class Of {
    kThisThread,
    // Each program that this thread starts from now on, with its threads and children.
    kItsPrograms,
  };

  // Changes no mount. Destroying the last one waits for the kernel's grace periods.
  explicit CrossCallProbe(Of whom);

  // The calls since construction, or nothing if they cannot be counted here.
  std::optional<std::uint64_t> count() const;
  // Why not, as a note for the report.
  const std::string& why_not() const { return why_not_; }
  // Negative if there is none.
  int descriptor() const { return counter_.get(); }

 private:
  Descriptor counter_;
  // A child that inherits all of a thread's events may swap them with it at a context switch, and
  // would then enable the original, and end it.
  Descriptor not_inherited_;
  std::string why_not_;
};

}  // namespace perfrig::harness
