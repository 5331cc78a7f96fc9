// The run file's content. Every command fills the sections that it has; reports and history see
// nothing else. docs/formats.md describes each field.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/break_even.h"
#include "harness/results/change.h"
#include "harness/results/check.h"
#include "harness/results/machine_summary.h"
#include "harness/results/measurement.h"
#include "harness/results/metric_result.h"
#include "harness/results/tracked_series.h"

namespace perfrig::harness {

struct Context {
  // UTC, as 2026-03-04T02:00:00Z.
  std::string date;
  std::string commit;
  std::string kernel;
  // The kind of machine: CPU model, counts and hypervisor. Never a host name or a clock speed.
  std::string machine_key;
  std::uint64_t seed = 0;
  // The command that made the run, such as "compare" or "machine verify".
  std::string command;
  // Of perfrig, and of other programs involved, such as perf.
  std::map<std::string, std::string> versions;
};

// Text from another program that a report shows as it is, such as a table of strace's.
struct Attachment {
  std::string title;
  std::string text;
  // Too long for a first look.
  bool folded = false;
};

struct Run {
  Context context;
  std::vector<Measurement> measurements;
  std::vector<Verdict> verdicts;
  std::vector<Check> checks;
  std::optional<MachineSummary> machine;
  std::vector<MetricResult> metrics;
  std::vector<Change> changes;
  std::vector<BreakEven> break_even;
  std::vector<TrackedSeries> series;
  std::vector<Attachment> attachments;
  // What the reader must know about this run, such as a part that was left out and why.
  std::vector<std::string> notes;
};

inline void add_note_once(Run& run, const std::string& note) {
  if (std::ranges::find(run.notes, note) == run.notes.end()) run.notes.push_back(note);
}

}  // namespace perfrig::harness
