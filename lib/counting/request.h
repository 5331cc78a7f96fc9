// What to count on, and how.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "perfrig/cpumap/cpu_map.h"

namespace perfrig {

struct Target {
  // With no threads, everything that runs on these CPUs is counted.
  CpuMap cpus;
  // Each is counted wherever it runs. 0 is the thread that opens the counters.
  std::vector<pid_t> threads;
  // Count the threads' future children too.
  bool inherit = false;
  // The threads' counters start by themselves at the next exec; enable() starts only the others.
  bool enable_on_exec = false;
};

struct CountingOptions {
  // One of strategy_names().
  std::string strategy = "adaptive";
  // Lets a strategy put events that never compete for a counter into hidden groups.
  bool merge_groups = true;
  // Counting starts at open, not at enable().
  bool open_enabled = false;
};

}  // namespace perfrig
