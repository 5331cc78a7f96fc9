#include "harness/results/results.h"

#include <algorithm>
#include <iterator>

#include "harness/results/names.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

template <typename Row>
void append_all(std::vector<Row>& rows, std::vector<Row>& more) {
  std::ranges::move(more, std::back_inserter(rows));
}

template <typename Row>
void append_new(std::vector<Row>& rows, std::vector<Row>& more) {
  for (Row& row : more) {
    if (std::ranges::find(rows, row) == rows.end()) rows.push_back(std::move(row));
  }
}

}  // namespace

Results& operator+=(Results& results, Results more) {
  // A section that is added to Results and not named here does not compile.
  auto& [versions, binaries, measurements, verdicts, checks, machine, fleet, metrics, changes,
         break_even, series, history, bisect, attachments, unfinished, notes] = more;
  if (machine && results.machine) throw Error("one run cannot describe two machines");
  if (machine) results.machine = std::move(machine);
  if (fleet && results.fleet) throw Error("one run cannot describe two fleets");
  if (fleet) results.fleet = std::move(fleet);
  if (bisect && results.bisect) throw Error("one run cannot hold two bisections");
  if (bisect) results.bisect = std::move(bisect);
  results.versions.merge(versions);
  append_all(results.binaries, binaries);
  append_all(results.measurements, measurements);
  append_all(results.verdicts, verdicts);
  append_all(results.checks, checks);
  append_all(results.metrics, metrics);
  append_all(results.changes, changes);
  append_all(results.break_even, break_even);
  append_all(results.series, series);
  if (history) results.history = std::move(history);
  append_all(results.attachments, attachments);
  append_new(results.unfinished, unfinished);
  append_new(results.notes, notes);
  return results;
}

bool has_findings(const Results& results) {
  return !results.measurements.empty() || !results.checks.empty() || results.machine ||
         results.fleet || !results.metrics.empty() || !results.series.empty() || results.bisect;
}

std::string command_entry(const std::string& subject) { return "command " + subject; }

std::string guest_entry(const char* what, const Variant& variant) {
  const std::string tags = name(Variant{.kernel = variant.kernel, .shape = variant.shape});
  return tags.empty() ? what : what + (" (" + tags + ")");
}

}  // namespace perfrig::harness
