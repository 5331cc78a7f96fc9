#include "harness/stat/tool_clock.h"

#include <algorithm>

namespace perfrig::harness {

ToolClock::ToolClock(const StatSetup& setup, const StatOptions& options, StatWorkload* workload)
    : setup_(setup),
      options_(options),
      workload_(workload),
      needs_cpu_times_(std::any_of(setup.events.begin(), setup.events.end(), [](const Event& e) {
        return e.tool && e.tool != ToolEvent::kDuration;
      })) {}

void ToolClock::start() {
  at_start_ = read_cpu_times();
  started_ = StatClock::now();
}

ToolTimes ToolClock::read() {
  if (!started_) return {};
  return tool_times_between({.cpu = at_start_}, {StatClock::now() - *started_, read_cpu_times()});
}

CpuTimes ToolClock::read_cpu_times() {
  if (!needs_cpu_times_) return {};
  if (!setup_.target.cpus.empty()) return times_of_cpus(setup_.target.cpus);
  const auto see = [&](pid_t task, const std::optional<CpuTimes>& times) {
    if (times) last_seen_[task] = *times;
  };
  if (setup_.counts_workload()) {
    if (const auto& end = workload_->end()) return end->times;
    see(workload_->pid(), times_of_process(workload_->pid()));
  } else if (options_.processes.empty()) {
    for (const pid_t thread : setup_.target.threads) see(thread, times_of_thread(thread));
  } else {
    for (const pid_t thread : options_.threads) see(thread, times_of_thread(thread));
    for (const pid_t process : options_.processes) see(process, times_of_process(process));
  }
  CpuTimes sum;
  for (const auto& [task, times] : last_seen_) {
    sum.user += times.user;
    sum.system += times.system;
  }
  return sum;
}

ToolTimes tool_times_between(const ToolTimes& earlier, const ToolTimes& later) {
  const auto less = [](std::chrono::nanoseconds a, std::chrono::nanoseconds b) {
    return a - std::min(a, b);
  };
  return {less(later.elapsed, earlier.elapsed),
          {less(later.cpu.user, earlier.cpu.user), less(later.cpu.system, earlier.cpu.system)}};
}

}  // namespace perfrig::harness
