// What each phase of a real program costs on this kernel, in time, IPIs and cross-CPU calls.
//
// A preloaded library, the marker, lists the program's calls. From one run's list the phase rule
// tells where each pass starts and ends, and in later runs the marker takes readings there alone.
#pragma once

#include <cstddef>
#include <vector>

#include "harness/sim/phase_cost.h"
#include "harness/system/process.h"
#include "perfrig/support/descriptor.h"

namespace perfrig::harness {

struct MarkedRun {
  Finished finished;
  // 0 for a program that the marker cannot enter, such as a static one.
  std::size_t calls_on_events = 0;
  // Its loader refused the marker, and so it never started.
  bool refused_marker = false;
  // The five phases, and the time of start-up. Empty unless the run made the same passes as the one
  // before it.
  CostByPhase costs;
};

// For one command, run again and again.
class PhaseProbe {
 public:
  // A run with more than `most_calls` on events and affinity has no phases.
  PhaseProbe(Command command, std::size_t most_calls);

  MarkedRun run();

  // The calls from `first` to `last`, which the marker saw one after another.
  struct Pass {
    Phase phase;
    std::size_t first;
    std::size_t last;
    friend bool operator==(const Pass&, const Pass&) = default;
  };

 private:
  Command command_;
  std::size_t most_calls_;

  Descriptor marker_;
  std::vector<Pass> passes_;
};

}  // namespace perfrig::harness
