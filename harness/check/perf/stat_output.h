// Runs `stat -x,` and reads its rows. Versions differ in padding, in suffixes to an event's name
// and in the warnings that they mix in, so a row is found by its event and read from there.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/check/perf/lab.h"

namespace perfrig::harness::conformance {

struct StatRow {
  // What stands before the value: a time, a CPU or an aggregate and its size.
  Words prefix;
  // A number, "<not counted>" or "<not supported>".
  std::string text;
  std::optional<double> value;
  std::string unit;
  // The time and the percentage that it ran, and a metric.
  Words rest;

  // Fails the check if it has no value.
  double count() const;
};

struct StatOutput {
  Finished finished;

  // The fields of every line, without padding.
  std::vector<Words> lines() const;
  std::vector<StatRow> rows(const std::string& event) const;
  // These fail the check unless the event has that many rows, or one with a value.
  std::vector<StatRow> rows(const std::string& event, std::size_t count) const;
  double count(const std::string& event) const;
};

// `stat -x, OPTIONS -- workload STEPS`.
StatOutput run_stat(Lab& lab, const Words& options, const Words& steps = {},
                    const Launch& launch = {});

// More page faults than the workload takes to start and end.
inline constexpr double kMostStartFaults = 500;

// Each of these three fails the check, or else gives what it saw.

// Counts the page faults of `steps`, which must be `right` and those of the workload's start.
double expect_faults(Lab& lab, const Words& options, const Words& steps, double right);

// In the output of -A, exactly `cpus` have a count above 0.
std::string expect_on_cpus(const StatOutput& output, const std::string& event, const CpuMap& cpus);

// `stat ARGUMENTS` fails with a message that has `cause` in it.
std::string expect_refusal(Lab& lab, const Words& arguments, const std::string& cause);

// A run that counted while the workload slept. Each CPU's clock ran for at least the sleep and at
// most the whole command, whatever the load.
struct ClockedOutput : StatOutput {
  double slept_ns = 0;

  // Fails the check unless `row` holds the clocks of `cpus` CPUs; `what` names it. Gives its count.
  std::string expect_clocks(const StatRow& row, std::size_t cpus, const std::string& what) const;
};

// Sleeps long enough that the upper bound is at most 1.5 times the lower. Skips the check if the
// machine is too slow for that.
ClockedOutput run_clocked_stat(Lab& lab, const Words& options);

}  // namespace perfrig::harness::conformance
