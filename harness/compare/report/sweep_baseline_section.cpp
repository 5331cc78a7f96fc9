// What changed against a stored comparison of strategies.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/compare/report/sections.h"
#include "harness/report/text_format.h"
#include "harness/results/names.h"

namespace perfrig::harness {

void describe_sweep_baseline(const Run& run, Document& document) {
  std::vector<const Verdict*> changed;
  std::map<Outcome, std::size_t> gates;
  std::size_t undecided = 0;
  for (const Verdict& verdict : run.verdicts) {
    if (verdict.against != kBaseline) continue;
    ++(verdict.gate ? gates[verdict.outcome] : undecided);
    if (verdict.gate && verdict.outcome != Outcome::kUnchanged) changed.push_back(&verdict);
  }
  const auto gone = std::ranges::find(run.checks, kBaseline, &Check::subject);
  if (gone != run.checks.end() && gates[Outcome::kRegressed] == 0) {
    document.findings.push_back(
        {fmt::format("This run lacks rows that the baseline has, for {}. Run with the baseline's "
                     "options, or record a new one.",
                     count_of(static_cast<std::size_t>(
                                  std::ranges::count(run.checks, kBaseline, &Check::subject)),
                              "subject")),
         Tone::kBad});
  }
  if (std::ranges::count(run.verdicts, kBaseline, &Verdict::against) == 0) return;
  // A rise from nothing has no ratio, and is the worst.
  std::ranges::stable_sort(changed, {}, [](const Verdict* it) {
    return std::tuple(it->outcome != Outcome::kRegressed, it->outcome == Outcome::kImproved,
                      -it->ratio.value_or(INFINITY));
  });

  const std::string rest = fmt::format(
      "{} unchanged, {} improved{}", gates[Outcome::kUnchanged], gates[Outcome::kImproved],
      undecided > 0 ? fmt::format(", {} undecided but not gating", undecided) : "");
  if (!changed.empty() && changed[0]->outcome != Outcome::kImproved) {
    const Verdict& first = *changed[0];
    const bool regressed = first.outcome == Outcome::kRegressed;
    document.findings.push_back(
        {fmt::format(
             "Against the baseline, {} {} is {}: {}{}.", count_of(gates[first.outcome], "figure"),
             regressed ? "regressed. The worst" : "could not be judged. The first", name(first.key),
             first.ratio ? format_estimate(first) + ", " : "", first.detail),
         tone_of(first.outcome)});
  } else if (std::ranges::count(run.checks, Result::kFail, &Check::result) == 0) {
    document.findings.push_back(
        {"Nothing regressed against the baseline: " + rest + ".", Tone::kGood});
  }

  if (changed.empty()) return;
  Table table{.columns = {{"Figure"}, {"Verdict"}, {"Ratio", true}, {"Detail", false, "none"}}};
  for (const Verdict* it : changed) {
    table.rows.push_back(
        {{name(it->key)}, outcome_cell(it->outcome), {format_estimate(*it)}, {it->detail}});
  }
  document.summary = table;
  document.sections.push_back(
      {"Against the baseline", {table, Paragraph{"In all: " + rest + ".", Tone::kMuted}}});
}

}  // namespace perfrig::harness
