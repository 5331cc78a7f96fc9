// One run: starts the workload, counts until something ends it, and prints the intervals.
#pragma once

#include <optional>

#include "harness/stat/control.h"
#include "harness/stat/output.h"
#include "harness/stat/tool_clock.h"

namespace perfrig::harness {

// What all runs share.
struct StatSession {
  const StatOptions& options;
  const StatMachine& machine;
  StatSetup setup;
  StatOutput output{options};
  StatControl control{options.control};
  SignalWatch signals;
  // As the caller had it.
  rlimit descriptor_limit{};
};

class StatRun {
 public:
  // Forks the workload and opens the counters, in user space only if the user may do no more.
  explicit StatRun(StatSession& session);

  // The whole run's counts; nothing if the workload could not be started.
  std::optional<StatTally> count();
  // The signal that cut the run short, or 0.
  int interruption() const { return interruption_; }
  // If the workload is what was counted, and has ended.
  std::optional<CpuTimes> workload_times();
  // Waits for the workload and gives its status. Without one, 0 or 128 + the interruption.
  int finish();

 private:
  enum class Wake { kTime, kTargetEnded, kInterrupted };

  Counters open_counters();
  Wake start_counting();
  Wake count_intervals();
  Wake wait(StatClock::time_point until);
  std::optional<SignalWatch::Arrival> await_signal(StatClock::time_point until);
  void obey(const ControlCommand& command);
  bool target_has_ended();
  void print_interval(const Readings& readings, const ToolTimes& times);
  void note_missing_counts();

  StatSession& session_;
  const StatOptions& options_;
  std::optional<StatWorkload> workload_;
  Counters counters_;
  ToolClock clock_;
  // Intervals and the timeout run from here.
  StatClock::time_point started_ = StatClock::now();
  // Of the intervals.
  std::optional<StatLayout> layout_;
  // As of the last interval.
  Readings earlier_readings_;
  ToolTimes earlier_times_;
  int interruption_ = 0;
};

}  // namespace perfrig::harness
