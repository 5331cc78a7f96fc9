// The least that counting can cost on this machine: opening and closing each counter, and no more.
#pragma once

#include <vector>

namespace perfrig::harness {

// Of one round each: `adaptive` from open to close over the floor, with and without merging.
struct FloorRatios {
  std::vector<double> merged;
  std::vector<double> unmerged;
};

// On two CPUs of the host, with this many software events. The floor is bare opens and closes on
// two pinned threads that are already running, with the size of group that is fastest.
FloorRatios adaptive_against_floor(int events, int rounds);

}  // namespace perfrig::harness
