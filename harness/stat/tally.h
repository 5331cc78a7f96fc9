// The counts of one run or interval, added up as they will be printed, and the mean of several.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "harness/stat/setup.h"
#include "harness/stat/tasks.h"
#include "perfrig/counting/counters.h"

namespace perfrig::harness {

struct StatCell {
  enum class State {
    // The event does not count in this aggregate, and has no row there.
    kAbsent,
    kNotSupported,
    kNotCounted,
    kCounted,
  };
  State state = State::kAbsent;
  // Not multiplied by Event::scale. The type holds every 64-bit count exactly.
  long double value = 0;
  double enabled = 0;
  double running = 0;
  std::size_t sites = 0;
  // Of a mean: its standard error, as a share of it.
  double noise = 0;
};

// What the tool events count.
struct ToolTimes {
  // How long counting was on.
  std::chrono::nanoseconds elapsed{};
  CpuTimesById cpu;
};

// user_time or system_time.
inline bool is_cpu_time_event(const Event& event) {
  return event.tool == ToolEvent::kUserTime || event.tool == ToolEvent::kSystemTime;
}

// One event, or one on several numbered PMUs.
struct StatLine {
  std::vector<std::size_t> events;
  std::size_t column = 0;
};

std::vector<StatLine> stat_lines(const EventList& events, bool merge_pmus);

struct StatTally {
  std::vector<Aggregate> aggregates;
  // By aggregate. In rows by CPU, the core whose sum a `percore` event has; else without sites.
  std::vector<Aggregate> cores;
  // By aggregate, then by column: one for each event of the list, then one for each merged line.
  std::vector<std::vector<StatCell>> cells;
  // In nanoseconds.
  StatCell elapsed;
  std::size_t runs = 1;
  // Of a mean: each run's, in nanoseconds.
  std::vector<double> each_elapsed;
};

// `readings` are totals or an interval's deltas, with per-package duplicates still in them.
StatTally tally_readings(Readings readings, const Counters& counters, const ToolTimes& times,
                         const StatSetup& setup, const StatOptions& options);

// A cell's mean is over the runs in which it was counted.
class StatMean {
 public:
  void add(const StatTally& run);
  bool empty() const { return !mean_; }
  StatTally result() const;

 private:
  // Welford's sums.
  struct Spread {
    std::size_t samples = 0;
    long double squares = 0;

    void add(StatCell& mean, const StatCell& sample);
    double noise(const StatCell& mean) const;
  };

  std::optional<StatTally> mean_;
  std::vector<std::vector<Spread>> spreads_;
  Spread elapsed_;
};

}  // namespace perfrig::harness
