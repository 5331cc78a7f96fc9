// One event of the calling thread with its pages mapped, to take samples or to read it without a
// system call. The library opens it, so its fallbacks apply.
#pragma once

#include "harness/check/machine/hardware/hardware_judges.h"
#include "harness/check/machine/workloads.h"
#include "perfrig/kernel/counting_kernel.h"

namespace perfrig::harness::machine_checks {

class MappedEvent {
 public:
  // With a `period` of 0 it only counts. Throws Unavailable, with the kernel's errno.
  MappedEvent(const LiveMachine& machine, const Event& event, std::uint64_t period = 0);

  void enable() { counters_.enable(); }
  void disable() { counters_.disable(); }
  Reading read() { return counters_.read().at(0, 0).value_or(Reading{}); }

  // The ring is never emptied; it holds a thousand samples or more.
  RecordCounts records() const;
  // Follows the protocol of perf_event_open(2).
  DirectRead read_directly() const;

 private:
  // Adds the period to what the library asks for, and keeps the descriptor.
  struct Opener final : CountingKernel {
    Opener(Kernel& kernel, SyscallTally& tally, std::uint64_t sample_period)
        : CountingKernel(kernel, tally), period(sample_period) {}
    int open(const perf_event_attr& attr, const Site& site, std::optional<int> leader) override;

    std::uint64_t period;
    int fd = -1;
  };

  const volatile perf_event_mmap_page& header() const;

  SyscallTally tally_;
  Opener opener_;
  Counters counters_;
  std::unique_ptr<EventPages> pages_;
};

}  // namespace perfrig::harness::machine_checks
