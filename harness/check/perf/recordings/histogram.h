// The tables and call graphs that `report` must print for given samples.
#pragma once

#include "harness/check/perf/recordings/question.h"

namespace perfrig::harness::conformance::recordings {

// A sort key's column.
using Column = std::string (*)(const Sample&);
using Columns = std::vector<Column>;

std::string by_comm(const Sample& sample);
std::string by_dso(const Sample& sample);
std::string by_symbol(const Sample& sample);
std::string by_cpu(const Sample& sample);
// With the last name that the thread had.
std::string by_thread(const Sample& sample);

inline const Columns kUsualColumns{by_comm, by_dso, by_symbol};

struct Entry {
  std::uint64_t period() const { return total_period(samples); }

  std::string key;
  Samples samples;
};

// The largest period first.
std::vector<Entry> entries_of(const Samples& samples, const Columns& columns);

// Such as "12.50%".
std::string share(std::uint64_t part, std::uint64_t whole);

// Each entry's share of `whole`, or of `samples`, and its columns.
Lines table(const Samples& samples, const Columns& columns = kUsualColumns);
Lines table(const Samples& samples, const Columns& columns, const Samples& whole);

// The same with a level for each column, but for entries under `least` percent.
Lines hierarchy(const Samples& samples, const Columns& columns, const Samples& whole,
                double least = 0);

// Each sample once for every entry that its chain passes through. Its frames start there.
Samples with_callers(const Samples& samples, const Columns& columns);

// Each entry's share with its callees, its own, and its columns.
Lines children_table(const Samples& samples, const Columns& columns, const Samples& whole);

struct GraphStyle {
  enum Shape { kGraph, kFractal, kFlat, kFolded } shape = kGraph;
  enum Value { kPercent, kPeriod, kCount } value = kPercent;
  bool caller_first = true;
  // In percent.
  double threshold = 0;
  std::size_t most_chains = kMostRecords;
};

// The table by command, with each entry's call graph under it.
Lines call_graphs(const Samples& samples, const GraphStyle& style);

// The call graph of one entry.
Lines call_graph(const Samples& samples, const GraphStyle& style, std::uint64_t whole);

}  // namespace perfrig::harness::conformance::recordings
