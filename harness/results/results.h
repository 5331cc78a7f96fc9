// What a step of a command found. Every step returns these, and they are joined with +=. Reports
// and history see nothing else. docs/formats.md describes each field.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/bisection.h"
#include "harness/results/break_even.h"
#include "harness/results/change.h"
#include "harness/results/check.h"
#include "harness/results/fleet.h"
#include "harness/results/history_check.h"
#include "harness/results/machine_summary.h"
#include "harness/results/measurement.h"
#include "harness/results/metric_result.h"
#include "harness/results/tracked_series.h"
#include "harness/results/unfinished.h"

namespace perfrig::harness {

// Text from another program that a report shows as it is, such as a table of strace's.
struct Attachment {
  std::string title;
  std::string text;
  // Too long for a first look.
  bool folded = false;
  std::optional<Place> on;
};

struct Results {
  // Of the programs involved, such as perf.
  std::map<std::string, std::string> versions;
  std::vector<Binary> binaries;
  std::vector<Measurement> measurements;
  std::vector<Verdict> verdicts;
  std::vector<Check> checks;
  std::optional<MachineSummary> machine;
  std::optional<Fleet> fleet;
  std::vector<MetricResult> metrics;
  std::vector<Change> changes;
  std::vector<BreakEven> break_even;
  std::vector<TrackedSeries> series;
  std::optional<HistoryCheck> history;
  std::optional<Bisection> bisect;
  std::vector<Attachment> attachments;
  std::vector<Unfinished> unfinished;
  // What the reader must know about this run, such as a blind spot that applies to it.
  std::vector<std::string> notes;
};

// Appends every section of `more`. A note or an unfinished part that is there already is not
// repeated.
Results& operator+=(Results& results, Results more);

// Whether anything was measured, checked or listed.
bool has_findings(const Results& results);

// The entries of `versions` that hold a command's text, and the kernel of the guest that made a
// row.
std::string command_entry(const std::string& subject);
std::string guest_entry(const char* what, const Variant& variant);
inline constexpr const char* kGuestKernel = "guest kernel";
inline constexpr const char* kSimulatedMachine = "simulated machine";

}  // namespace perfrig::harness
