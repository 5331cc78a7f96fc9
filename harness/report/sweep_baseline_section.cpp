// What changed against a stored comparison of strategies.
#include <fmt/core.h>

#include <algorithm>

#include "harness/report/sections.h"
#include "harness/report/text_format.h"
#include "harness/results/run_file.h"

namespace perfrig::harness {

void describe_sweep_baseline(const Run& run, Document& document) {
  std::vector<const Verdict*> listed;
  std::map<Outcome, std::size_t> gates;
  std::size_t undecided = 0;
  for (const Verdict& verdict : run.verdicts) {
    if (verdict.against != "baseline") continue;
    ++(verdict.gate ? gates[verdict.outcome] : undecided);
    if (verdict.gate && verdict.outcome != Outcome::kUnchanged) listed.push_back(&verdict);
  }
  if (gates.empty() && undecided == 0) return;
  std::ranges::stable_sort(listed, {}, &Verdict::outcome);

  const std::string rest = fmt::format(
      "{} unchanged, {} improved{}", gates[Outcome::kUnchanged], gates[Outcome::kImproved],
      undecided > 0 ? fmt::format(", {} undecided but not gating", undecided) : "");
  const auto lead = [&](Outcome outcome, const char* what, Tone tone) {
    const Verdict& first = **std::ranges::find(listed, outcome, &Verdict::outcome);
    document.findings.push_back(
        {fmt::format("Against the baseline, {} {}. The first is {}: {}.",
                     count_of(gates[outcome], "figure"), what, name(first.key), first.detail),
         tone});
  };
  if (gates[Outcome::kRegressed] > 0) {
    lead(Outcome::kRegressed, "regressed", Tone::kBad);
  } else if (gates[Outcome::kInconclusive] > 0) {
    lead(Outcome::kInconclusive, "could not be judged", Tone::kWarning);
  } else if (std::ranges::count(run.checks, Result::kFail, &Check::result) == 0) {
    document.findings.push_back(
        {"Nothing regressed against the baseline: " + rest + ".", Tone::kGood});
  }

  if (listed.empty()) return;
  Table table{
      .columns = {{"Figure"}, {"Verdict"}, {"Ratio", true}, {"Interval", true}, {"Detail"}}};
  for (const Verdict* verdict : listed) {
    const auto& interval = verdict->interval;
    table.rows.push_back(
        {{name(verdict->key)},
         {std::string(name(verdict->outcome)), tone_of(verdict->outcome)},
         {verdict->ratio ? format_ratio(*verdict->ratio) : ""},
         {interval && (*interval)[0] < (*interval)[1] ? format_interval(*interval) : ""},
         {verdict->detail}});
  }
  document.sections.push_back(
      {"Against the baseline", {table, Paragraph{"In all: " + rest + ".", Tone::kMuted}}});
}

}  // namespace perfrig::harness
