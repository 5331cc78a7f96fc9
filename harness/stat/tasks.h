// What /proc says about the tasks and CPUs that are counted.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "perfrig/cpumap/cpu_map.h"

namespace perfrig::harness {

struct CpuTimes {
  std::chrono::nanoseconds user{};
  std::chrono::nanoseconds system{};

  void operator+=(const CpuTimes& more) {
    user += more.user;
    system += more.system;
  }
};

// By a CPU's number or a task's id.
using CpuTimesById = std::map<int, CpuTimes>;

// In ascending order; none if there is no such process.
std::vector<pid_t> threads_of_process(pid_t process);
std::vector<pid_t> threads_of_all_processes();

// Nothing if there is no such thread.
std::optional<std::string> name_of_thread(pid_t thread);
// False for a zombie too.
bool thread_is_running(pid_t thread);

// These three have the resolution of a clock tick. A process's times include those of the children
// that it has waited for. Nothing for a task that is gone or a CPU that is offline.
std::optional<CpuTimes> times_of_process(pid_t process);
std::optional<CpuTimes> times_of_thread(pid_t thread);
CpuTimesById times_of_cpus(const CpuMap& cpus);

}  // namespace perfrig::harness
