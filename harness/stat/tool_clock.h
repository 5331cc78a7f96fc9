// Measures the tool events: the time that counting has run, and the CPU time of what it counts.
#pragma once

#include "harness/stat/tally.h"
#include "harness/stat/workload.h"

namespace perfrig::harness {

class ToolClock {
 public:
  // `workload` may be null. All three must outlive it.
  ToolClock(const StatSetup& setup, const StatOptions& options, StatWorkload* workload);

  // Each does nothing if the clock is already so.
  void start();
  void stop();
  // While it ran; all zero before start(). /proc is read only if the list has a CPU time event.
  ToolTimes read();

 private:
  const CpuTimesById& read_cpu_times();

  const StatSetup& setup_;
  const StatOptions& options_;
  StatWorkload* workload_;
  bool needs_cpu_times_;
  // Of the stretch under way.
  std::optional<StatClock::time_point> started_;
  CpuTimesById at_start_;
  // Of those that have ended.
  ToolTimes earlier_;
  // A task that has ended, or a CPU that went offline, keeps the times that it was last seen with.
  CpuTimesById last_seen_;
};

// `later` less `earlier`, and never below zero.
ToolTimes tool_times_between(const ToolTimes& earlier, const ToolTimes& later);

}  // namespace perfrig::harness
