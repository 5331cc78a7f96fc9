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
  // Its position among the StatLines. Figures of no line come after the last.
  std::size_t line = 0;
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

// What all the pages of one run have in common. The setup and the options must outlive it.
class StatLayout {
 public:
  StatLayout(const StatSetup& setup, const StatOptions& options);
  StatLayout(const StatLayout&) = delete;
  StatLayout& operator=(const StatLayout&) = delete;

  // Fills in all but `time`, `first` and `workload_times`.
  StatPage page_of(const StatTally& tally) const;

 private:
  const StatSetup& setup_;
  const StatOptions& options_;
  const std::vector<StatLine> lines_;
  const StatFigures figures_;
};

}  // namespace perfrig::harness
