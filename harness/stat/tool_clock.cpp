#include "harness/stat/tool_clock.h"

#include <algorithm>

namespace perfrig::harness {

ToolClock::ToolClock(const StatSetup& setup, const StatOptions& options, StatWorkload* workload)
    : setup_(setup),
      options_(options),
      workload_(workload),
      needs_cpu_times_(std::any_of(setup.events.begin(), setup.events.end(), is_cpu_time_event)) {}

void ToolClock::start() {
  if (started_) return;
  at_start_ = read_cpu_times();
  started_ = StatClock::now();
}

void ToolClock::stop() {
  earlier_ = read();
  started_.reset();
}

ToolTimes ToolClock::read() {
  if (!started_) return earlier_;
  ToolTimes times = tool_times_between(
      {.cpu = at_start_}, {earlier_.elapsed + (StatClock::now() - *started_), read_cpu_times()});
  for (const auto& [id, spent] : earlier_.cpu) times.cpu[id] += spent;
  return times;
}

const CpuTimesById& ToolClock::read_cpu_times() {
  if (!needs_cpu_times_) return last_seen_;
  const auto see = [&](int id, const std::optional<CpuTimes>& times) {
    if (times) last_seen_[id] = *times;
  };
  if (!setup_.target.cpus.empty()) {
    for (const auto& [cpu, times] : times_of_cpus(setup_.target.cpus)) see(cpu, times);
  } else if (setup_.counts_workload()) {
    const auto& end = workload_->end();
    see(workload_->pid(), end ? end->times : times_of_process(workload_->pid()));
  } else if (options_.processes.empty() || options_.breakdown == StatBreakdown::kThread) {
    for (const pid_t thread : setup_.target.threads) see(thread, times_of_thread(thread));
  } else {
    for (const pid_t thread : options_.threads) see(thread, times_of_thread(thread));
    for (const pid_t process : options_.processes) see(process, times_of_process(process));
  }
  return last_seen_;
}

ToolTimes tool_times_between(const ToolTimes& earlier, const ToolTimes& later) {
  const auto less = [](std::chrono::nanoseconds a, std::chrono::nanoseconds b) {
    return a - std::min(a, b);
  };
  ToolTimes between{less(later.elapsed, earlier.elapsed), later.cpu};
  for (const auto& [id, before] : earlier.cpu) {
    CpuTimes& times = between.cpu[id];
    times = {less(times.user, before.user), less(times.system, before.system)};
  }
  return between;
}

}  // namespace perfrig::harness
