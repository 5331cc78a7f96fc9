// What a comparison of strategies found, in plain sentences. One says "faster" or "slower" only
// where a verdict does.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/compare/report/contrast.h"
#include "harness/compare/report/sweep_parts.h"
#include "harness/report/text_format.h"
#include "harness/results/names.h"

namespace perfrig::harness {
namespace {

// The phases that have a tenth or more of the difference in IPIs.
std::string governed_times(const Contrast& contrast) {
  const auto difference = [&](Phase phase) {
    const auto [was, is] = contrast.both(phase, Quantity::kIpis).value_or(std::array{0.0, 0.0});
    return std::abs(is - was);
  };
  std::vector<std::string> clauses;
  std::vector<std::string> undecided;
  for (const Phase phase : kPhases) {
    const bool governed =
        phase != Phase::kTotal && 10 * difference(phase) > difference(Phase::kTotal);
    const Verdict* time = contrast.time(phase);
    if (!governed || time == nullptr) continue;
    if (time->outcome == Outcome::kInconclusive) {
      undecided.push_back(name(phase));
    } else {
      clauses.push_back(name(phase) + " " + speed_in_words(*time));
    }
  }
  if (!undecided.empty())
    clauses.push_back("the time of " + listed(undecided) + " is inconclusive");
  return clauses.empty() ? "" : " Of the phases that they govern, " + listed(clauses) + ".";
}

// The headline has the time of each phase that IPIs govern; the other findings have the total.
std::string in_a_sentence(const Contrast& contrast, bool is_headline) {
  const auto change_in = [&](const Quantity& metric) {
    const auto [was, is] = contrast.both(Phase::kTotal, metric).value_or(std::array{0.0, 0.0});
    return fmt::format("{} from {} to {}", in_words(metric), format_count(was), format_count(is));
  };
  const std::string governed = is_headline ? governed_times(contrast) : "";
  std::vector<std::string> changes;
  if (contrast.both(Phase::kTotal, Quantity::kIpis)) changes = {change_in(Quantity::kIpis)};
  if (governed.empty()) changes.push_back(change_in(Quantity::kSyscalls));
  const Verdict* total = governed.empty() ? contrast.time(Phase::kTotal) : nullptr;
  return fmt::format("{}, replacing {} with {} takes {}{}.{}", lead_for(contrast.scenario),
                     contrast.before.label(), contrast.after.label(), listed(changes),
                     total != nullptr ? "; the whole " + speed_in_words(*total) : "", governed);
}

// The first scenario that is described gives the headline, and the table under it.
void describe_scenario(const RowIndex& rows, Scenario scenario, Document& document) {
  std::erase_if(scenario.sides, [](const Side& side) { return is_build(side.subject); });
  if (scenario.sides.empty()) return;
  const Side& first = scenario.sides.front();
  if (scenario.sides.size() == 1) {
    if (const auto calls = rows.value(scenario.key(first, Phase::kTotal, Quantity::kSyscalls))) {
      document.findings.push_back({fmt::format("{}, {} makes {} system calls.", lead_for(scenario),
                                               first.label(), format_count(*calls))});
    }
    return;
  }
  const Side affinity{"affinity"};
  const Side adaptive{"adaptive"};
  const Contrast main{rows, scenario, first,
                      scenario.has(affinity) && first != affinity ? affinity : scenario.sides[1]};
  if (!main.both(Phase::kTotal, Quantity::kSyscalls)) return;
  const bool leads = document.summary.rows.empty();
  if (leads) document.summary = main.by_phase();
  document.findings.push_back({in_a_sentence(main, leads)});
  const Contrast further{rows, scenario, affinity, adaptive};
  if (main.after == affinity && scenario.on == Place::kHost &&
      further.both(Phase::kTotal, Quantity::kSyscalls)) {
    document.findings.push_back({in_a_sentence(further, false)});
  }
}

// The largest scenario of each place, and the host's under load. One CPU has no IPIs to show, so
// such a scenario comes last.
std::vector<const Scenario*> telling_scenarios(const RowIndex& rows) {
  std::vector<const Scenario*> telling;
  for (const Place on : {Place::kHost, Place::kGuest, Place::kSim}) {
    const Scenario* largest = largest_scenario(rows, on);
    if (largest == nullptr) continue;
    telling.push_back(largest);
    if (on != Place::kHost || largest->load == Load::kBusy) continue;
    Key busy = largest->key({});
    busy.load = Load::kBusy;
    for (const Scenario* it : sweep_scenarios(rows)) {
      if (it->key({}) == busy) telling.push_back(it);
    }
  }
  std::ranges::stable_partition(telling, [](const Scenario* it) { return it->cpus > 1; });
  return telling;
}

void describe_group_read(const RowIndex& rows, Document& document) {
  const Scenario* chosen = nullptr;
  for (const Scenario* it : sweep_scenarios(rows)) {
    if (it->group == 1 || !it->has({kNaive}) || !it->has({"grouped"})) continue;
    if (chosen == nullptr || chosen->on == it->on) chosen = it;
  }
  if (chosen == nullptr) return;
  const Contrast contrast{rows, *chosen, {kNaive}, {"grouped"}};
  const auto reads = contrast.both(Phase::kRead, {Quantity::kCall, "read"});
  if (!reads) return;
  const Verdict* verdict = contrast.time(Phase::kRead);
  document.findings.push_back(
      {fmt::format("{}, group read needs {} reads where naive needs {}{}.", lead_for(*chosen),
                   format_count((*reads)[1]), format_count((*reads)[0]),
                   verdict != nullptr ? "; reading " + speed_in_words(*verdict) : "")});
}

void warn_of_failed_controls(const RowIndex& rows, Document& document) {
  std::size_t figures = 0;
  std::vector<std::string> where;
  for (const Scenario* it : sweep_scenarios(rows)) {
    const auto failed =
        std::ranges::count_if(rows.verdicts_beside(it->key({})), [](const Verdict* verdict) {
          return verdict->key.variant.control && control_failed(*verdict);
        });
    figures += static_cast<std::size_t>(failed);
    if (failed > 0) where.push_back("(" + placed_label(*it) + ")");
  }
  if (figures == 0) return;
  document.findings.push_back(
      {fmt::format("The A/A control failed for {}, which are therefore inconclusive {}.",
                   count_of(figures, "timed figure"), listed(where)),
       Tone::kWarning});
}

void warn_of_other_work(const RowIndex& rows, Document& document) {
  constexpr double kNoticeable = 5;
  std::multimap<double, const Scenario*> disturbed;
  for (const Scenario* it : sweep_scenarios(rows)) {
    const auto total = [&](const Side& side, const Quantity& metric) {
      return rows.value(it->key(side, Phase::kTotal, metric)).value_or(0);
    };
    const Side idle{.subject = kIdleWindow, .control = true};
    const Side& first = it->sides.front();
    const double others = total(idle, Quantity::kIpis) * total(first, Quantity::kTime) /
                          std::max(1.0, total(idle, Quantity::kTime));
    if (total(idle, Quantity::kIpis) > kNoticeable && others > total(first, Quantity::kIpis) / 20) {
      disturbed.emplace(others, it);
    }
  }
  if (disturbed.empty()) return;
  const auto& [others, worst] = *disturbed.rbegin();
  document.findings.push_back(
      {fmt::format("{}, other work sends about {} IPIs in the time that {} takes. They are in the "
                   "counts{}.",
                   lead_for(*worst), format_count(std::round(others)), worst->sides.front().label(),
                   disturbed.size() > 1
                       ? ", and in those of " + count_of(disturbed.size() - 1, "other scenario")
                       : ""),
       Tone::kWarning});
}

}  // namespace

void add_sweep_findings(const RowIndex& rows, Document& document) {
  const std::vector<const Scenario*> telling = telling_scenarios(rows);
  for (const Scenario* it : telling) {
    describe_scenario(rows, *it, document);
    // Right after the headline, where one screen has room for it.
    if (it == telling.front()) add_lone_build_findings(rows, document);
  }
  describe_group_read(rows, document);
  warn_of_failed_controls(rows, document);
  warn_of_other_work(rows, document);
}

}  // namespace perfrig::harness
