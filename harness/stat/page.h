// One printing of the counts, as rows in perf stat's order, ready for any of the three formats.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "harness/stat/figures.h"

namespace perfrig::harness {

struct StatRow {
  // Its aggregate's label, and how many of its CPUs counted.
  std::string place;
  std::size_t cpus = 0;
  // Among rows by CPU, it is a core's.
  bool of_core = false;
  // In a row of figures alone, the count is absent and the event empty.
  StatCell count;
  std::string event;
  std::string unit;
  // Empty if the event has none.
  std::string cgroup;
  double scale = 1;
  std::vector<StatFigure> figures;
};

struct StatPage {
  std::vector<StatRow> rows;
  // For an interval: its end, from the start of counting.
  std::optional<std::chrono::nanoseconds> time;
  // No page has been printed before it.
  bool first = true;
  std::string subject;
  std::size_t runs = 1;
  StatCell elapsed;
  // For --table.
  std::vector<double> each_elapsed;
  // If so, every row has a column for one.
  bool has_cgroups = false;
  std::optional<CpuTimes> workload_times;
};

// Fills in all but `time`, `first` and `workload_times`.
StatPage lay_out_page(const StatTally& tally, const StatSetup& setup, const StatOptions& options);

}  // namespace perfrig::harness
