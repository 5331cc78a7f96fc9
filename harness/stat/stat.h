// `perfrig stat`: counts and prints as perf stat does.
#pragma once

#include "harness/stat/setup.h"

namespace perfrig::harness {

// Gives the workload's status; of several runs, the last that is not 0. Handles SIGINT, SIGTERM,
// SIGHUP and SIGCHLD itself while it runs, so the process may have no other thread that takes them.
int run_stat(const StatOptions& options, const StatMachine& machine);

// The same on this machine.
int run_stat(const StatOptions& options);

}  // namespace perfrig::harness
