// What the step `burst` did, as it appends it to the file `bursts`. This file is both C and C++.
#pragma once

#include <stdint.h>

#define PERFRIG_BURSTS_FILE "bursts"

// No function that faults is longer.
enum { kBurstFunctionSize = 256 };

// One page fault on each page from `first_page` up, all in the function rig_burst_N.
struct Burst {
  uint64_t function;
  uint64_t first_page;
  uint64_t pages;
  // By the monotonic clock.
  uint64_t began;
  uint64_t ended;
  uint32_t pid;
  uint32_t tid;
};
