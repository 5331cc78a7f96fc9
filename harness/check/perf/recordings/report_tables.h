// The selections of samples, and the lines, that several topics of `report`'s checks expect.
#pragma once

#include "harness/check/perf/recordings/histogram.h"

namespace perfrig::harness::conformance::recordings {

bool in_worker1_or_tool(const Sample& it);

// From `from` to `to` percent of the time between the first sample and the last.
Samples slice(const Samples& all, std::uint64_t from, std::uint64_t to);

// How many threads ran at each sample: one at first, then as they are switched in, out, and end.
Samples with_parallelism();

// With these options, each row has its number of samples and its period after its share.
inline const Words kCounted{"--show-nr-samples", "--show-total-period"};
Lines counted(const Samples& all, const Columns& columns);
// The same by symbol, for each of two events.
Lines table_of_each_event(const Samples& all);

// The lines of an event's heading, and how they start.
Lines totals(const Samples& samples);
inline const Words kTotals{"# Samples:", "# Event count"};

}  // namespace perfrig::harness::conformance::recordings
