// Known workloads, run on a live kernel and judged. Each throws Unavailable, with the reason, if it
// cannot run. To add one, declare it here and list it in verify.cpp.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "harness/check/machine/counted_loop.h"
#include "harness/check/machine/judges.h"
#include "harness/compare/probes/pinning.h"
#include "perfrig/counting/counters.h"
#include "perfrig/kernel/sysfs.h"

namespace perfrig::harness::machine_checks {

struct LiveMachine {
  Kernel& kernel;
  const Sysfs& sysfs;
  std::string interrupts = "/proc/interrupts";
  std::function<void(std::uint64_t turns)> loop = run_counted_loop;
  // After this, nothing is tried a second time.
  std::chrono::steady_clock::time_point deadline =
      std::chrono::steady_clock::now() + std::chrono::seconds(6);
};

using Workload = Judgement(const LiveMachine& machine);

// software_workloads.cpp
Access probe_access(const LiveMachine& machine);
Workload check_access;
Workload check_page_faults;
Workload check_cpu_clocks;
Workload check_group_read;
Workload check_moving_saves_ipis;

// time_namespace.cpp
Workload check_namespace_sleeps;

// hardware_workloads.cpp. Each runs on every core PMU.
Workload check_instructions;
Workload check_group_capacity;
Workload check_multiplexing;

// The first pass of a few attempts. It is a failure only if every attempt, and at least two,
// failed.
Judgement with_retries(const LiveMachine& machine, const std::function<Judgement()>& attempt);

// The calling thread alone.
inline const Target kThisThread{.threads = {0}};

// Opened in place, with one read a group. Throws Unavailable if the kernel refuses an event.
Counters open_all(const LiveMachine& machine, EventList events, const Target& target);

}  // namespace perfrig::harness::machine_checks
