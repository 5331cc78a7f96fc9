#include "harness/check/perf/generated/judges.h"

#include <fmt/format.h>

#include <csignal>

#include "harness/system/unicode.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::generated {
namespace {

// The start of the message, without the line of the tasks' ids, which differs from run to run.
std::string complaint_of(const Finished& finished) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(finished.err, '\n')) {
    if (line.find_first_not_of("0123456789 ") == line.npos || lines.size() == 3) continue;
    lines.emplace_back(trim(line).substr(0, 160));
  }
  return lines.empty() ? "no message" : printable_line(join(lines, " "));
}

bool judge_ending(const Finished& finished, Findings& findings) {
  // A wrapper script turns its child's signal into a status.
  const bool crashed =
      finished.signalled || finished.status == 128 + SIGSEGV || finished.status == 128 + SIGABRT;
  const std::string_view symptom = finished.timed_out ? kHangs
                                   : crashed          ? "it crashes"
                                                      : "it fails";
  return findings.hold(finished.ok(), Question::kExit, symptom, "", [&] {
    if (finished.timed_out) return std::string("it did not end within the time limit");
    return fmt::format("status {}: {}", finished.status, complaint_of(finished));
  });
}

}  // namespace

Question question_about(const WantedEvent& event, Question usual) {
  switch (event.trait) {
    case Trait::kPerPackage:
      return Question::kPerPackage;
    case Trait::kSnapshot:
      return Question::kSnapshot;
    case Trait::kPercore:
      return Question::kPercore;
    case Trait::kTopdown:
      return Question::kTopdown;
    case Trait::kCpuTerm:
      return Question::kCpuTerm;
    case Trait::kVictim:
      return Question::kFaults;
    case Trait::kNone:
      break;
  }
  return usual;
}

Findings judge(const Case& made, const Served& served) {
  Findings findings;
  if (!judge_ending(served.finished, findings)) return findings;
  const TracedCounters counters(made, served.trace);
  if (!findings.hold(!counters.all().empty(), Question::kExit, "it opens no event", "",
                     [] { return "it ended with status 0, and never called perf_event_open"; })) {
    return findings;
  }
  judge_opens(made, counters, findings);
  judge_costs(made, counters, served.trace, findings);
  const Printed printed = read_printed(made, served.finished, findings);
  if (!made.features.is_metric_only()) judge_rows(made, counters, printed, findings);
  judge_metrics(made, counters, printed, findings);
  return findings;
}

}  // namespace perfrig::harness::generated
