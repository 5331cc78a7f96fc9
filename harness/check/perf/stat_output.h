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
  bool in_summary() const { return !prefix.empty() && prefix.front() == "summary"; }
};

struct StatOutput {
  Finished finished;

  // The fields of every line, without padding.
  std::vector<Words> lines() const;
  std::vector<StatRow> rows(const std::string& event) const;
  // These fail the check unless the event has that many rows, or one with a value.
  std::vector<StatRow> rows(const std::string& event, std::size_t count) const;
  double count(const std::string& event) const;

  double wall_ns() const { return static_cast<double>(finished.wall.count()); }
  // The nanoseconds from the workload's first `stamp` to each of them, of which there are `count`.
  std::vector<double> stamps(std::size_t count) const;
};

// `stat -x, OPTIONS -- workload STEPS`.
StatOutput run_stat(Lab& lab, const Words& options, const Words& steps = {},
                    const Launch& launch = {});

// The same with `-o counts`, whose text takes the place of standard error. Without `steps`, there
// is no command.
StatOutput run_stat_into_file(Lab& lab, const Words& options, const std::optional<Words>& steps,
                              const Launch& launch = {});

// The workload's steps that wait until that file has an interval with all their work so far.
inline const Words kAwaitIntervals{"await-intervals", "counts", "1000"};

// The first line that has `part` in it. Fails the check if none has.
std::string_view line_with(std::string_view text, std::string_view part);

// Every number in a line of text.
std::vector<double> figures_in(std::string_view line);

// More page faults than the workload takes to start and end.
inline constexpr double kMostStartFaults = 500;

// Each of these fails the check, or else gives what it saw. `where` ends that phrase.

// The page faults of work alone, give or take the few that the kernel or a new thread adds.
std::string expect_exactly(double faults, double right, const std::string& where);

// Those of work and of the workload's start.
std::string expect_with_start(double faults, double right, const std::string& where);

// Nanoseconds, between bounds that hold whatever the load.
std::string expect_time(double time, double least, double most, const std::string& where);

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
