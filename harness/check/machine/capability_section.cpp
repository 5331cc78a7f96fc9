// Opens the report of a live machine with what works there.
#include <algorithm>
#include <array>
#include <utility>

#include "harness/check/section.h"
#include "harness/results/names.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

std::string title_of(const Capability& capability) {
  constexpr std::array kTitles{"software events", "hardware counters", "uncore", "sampling",
                               "rdpmc",           "topology"};
  return kTitles.at(static_cast<std::size_t>(capability.kind));
}

Table capability_table(const std::vector<Capability>& capabilities) {
  constexpr std::array kTones{Tone::kGood, Tone::kBad, Tone::kWarning, Tone::kWarning};
  Table table{.columns = {{"what"}, {"here"}, {"detail", false, "none given"}}};
  for (const Capability& it : capabilities) {
    table.rows.push_back({{title_of(it)},
                          {name(it.state), kTones.at(static_cast<std::size_t>(it.state))},
                          {it.detail}});
  }
  return table;
}

Paragraph counters_finding(const Capability& pmu, bool required) {
  using enum Capability::State;
  // The first finding of a failed run that has this tone is its headline.
  const Tone lacking = required ? Tone::kBad : Tone::kWarning;
  const std::string verdict = required ? " They are required, so the machine fails." : "";
  if (pmu.state == kAbsent)
    return {std::string(trim("No hardware counters." + verdict + " " + pmu.remedy)), lacking};
  if (pmu.state == kWrong)
    return {"Hardware counters cannot be trusted: " + pmu.detail + ".", Tone::kBad};
  if (pmu.state == kUnknown)
    return {"Hardware counters were not checked: " + pmu.detail + "." + verdict, lacking};
  return {"Hardware counters work: " + pmu.detail + ".", Tone::kGood};
}

}  // namespace

void describe_capabilities(const Run& run, Document& document) {
  if (!run.machine) return;
  const std::vector<Capability>& all = run.machine->capabilities;
  const auto pmu = std::ranges::find(all, Capability::Kind::kPmu, &Capability::kind);
  if (pmu == all.end()) return;

  // An absence is the headline of a failed run only if it is why the run failed.
  const bool required = std::ranges::any_of(run.checks, [&](const Check& check) {
    return check.name == name(pmu->kind) && is_new_failure(check);
  });
  for (Paragraph& finding : document.findings) {
    // A count of passes is no good news without them.
    if (pmu->state != Capability::State::kWorks && finding.tone == Tone::kGood) {
      finding.tone = Tone::kPlain;
    }
  }
  document.findings.insert(document.findings.begin(), counters_finding(*pmu, required));

  const Table table = capability_table(all);
  document.sections.insert(document.sections.begin(), {"What works here", {table}});
  // The checks' own summary is of failures and warnings, or else of skips or passes.
  const Table checks = std::exchange(document.summary, table);
  const bool has_faults = std::ranges::any_of(run.checks, [](const Check& check) {
    return check.result == Result::kFail || check.result == Result::kWarn;
  });
  if (has_faults && checks.columns.size() == table.columns.size()) {
    append(document.summary.rows, checks.rows);
  }
}

}  // namespace perfrig::harness
