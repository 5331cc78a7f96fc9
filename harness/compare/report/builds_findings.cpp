// What a comparison of real builds found: which phase changed, and what the gates made of it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "harness/compare/report/contrast.h"
#include "harness/compare/report/sweep_parts.h"
#include "harness/report/text_format.h"
#include "harness/results/names.h"

namespace perfrig::harness {
namespace {

bool shows_a_change(const Verdict& verdict) {
  return verdict.outcome == Outcome::kRegressed || verdict.outcome == Outcome::kImproved;
}

// A phase says more than the total does, and interrupts weigh more than calls.
using ChangeWeight = std::tuple<bool, bool, double>;

ChangeWeight weight_of(const RowIndex& rows, const Verdict& verdict) {
  const Key& key = verdict.key;
  Key first = key;
  first.subject = verdict.against;
  return {key.phase != Phase::kTotal,
          key.metric == Quantity::kIpis || key.metric == Quantity::kCrossCalls,
          std::abs(rows.value(key).value_or(0) - rows.value(first).value_or(0))};
}

std::string from_and_to(const Contrast& contrast, Phase phase, const Quantity& metric) {
  const auto [was, is] = contrast.both(phase, metric).value_or(std::array{0.0, 0.0});
  return fmt::format("{}{} {}", was == is ? "" : format_count(was) + " to ", format_count(is),
                     in_words(metric));
}

// The weightiest change of each phase, the weightiest first.
std::vector<const Verdict*> changed_phases(const Contrast& contrast) {
  std::vector<const Verdict*> all = contrast.rows.verdicts_beside(contrast.scenario.key({}));
  std::ranges::stable_sort(all, std::greater(),
                           [&](const Verdict* it) { return weight_of(contrast.rows, *it); });
  std::set<Phase> seen{Phase::kTotal};
  std::vector<const Verdict*> changes;
  for (const Verdict* it : all) {
    const Key& key = it->key;
    if (is_between_builds(*it) && key.subject == contrast.after.subject && shows_a_change(*it) &&
        !key.metric.is_time() && key.metric.kind != Quantity::kCall &&
        seen.insert(key.phase).second) {
      changes.push_back(it);
    }
  }
  return changes;
}

std::string changes_in_words(const Contrast& contrast) {
  const std::vector<const Verdict*> changes = changed_phases(contrast);
  if (changes.empty()) {
    if (!contrast.both(Phase::kTotal, Quantity::kSyscalls)) return "system calls were not counted.";
    const auto is_open = [&](const Verdict* it) {
      return is_between_builds(*it) && it->key.subject == contrast.after.subject &&
             !it->key.metric.is_time() && it->outcome == Outcome::kInconclusive;
    };
    return std::ranges::any_of(contrast.rows.verdicts_beside(contrast.scenario.key({})), is_open)
               ? "no phase's counts changed for certain."
               : "no phase's counts changed.";
  }
  const Key& most = changes.front()->key;
  const std::string text =
      fmt::format("{} changed{}: {}.", in_words(most.phase), changes.size() > 1 ? " most" : "",
                  from_and_to(contrast, most.phase, most.metric));
  std::vector<std::string> others;
  for (const Phase phase : kPhasesAndStartUp) {
    const auto changed = [&](const Verdict* it) { return it->key.phase == phase; };
    if (phase != most.phase && std::ranges::any_of(changes, changed))
      others.push_back(in_words(phase));
  }
  return others.empty() ? text : text + " " + capitalised(listed(others)) + " changed too.";
}

std::string totals_in_words(const Contrast& contrast) {
  std::vector<std::string> totals;
  for (const Quantity metric : {Quantity::kIpis, Quantity::kMoves, Quantity::kSyscalls}) {
    if (contrast.both(Phase::kTotal, metric))
      totals.push_back(from_and_to(contrast, Phase::kTotal, metric));
  }
  const std::string text = totals.empty() ? "" : " In all: " + listed(totals) + ".";
  std::vector<std::string> times;
  for (const Phase phase : kPhases) {
    const Verdict* time = contrast.time(phase);
    if (time == nullptr || (phase != Phase::kTotal && !shows_a_change(*time))) continue;
    times.push_back((phase == Phase::kTotal ? "the whole" : name(phase)) + " " +
                    speed_in_words(*time));
  }
  return times.empty() ? text : text + " In time, " + listed(times) + ".";
}

// For each later build and place, the scenario in which it differs most from the first build.
std::vector<Contrast> telling_contrasts(const RowIndex& rows) {
  std::multimap<std::tuple<ChangeWeight, int, int>, Contrast, std::greater<>> ranked;
  for (const Scenario* scenario : sweep_scenarios(rows)) {
    const std::vector<Side> builds = builds_in(*scenario);
    for (std::size_t later = 1; later < builds.size(); ++later) {
      const Contrast contrast{rows, *scenario, builds.front(), builds[later]};
      const std::vector<const Verdict*> changes = changed_phases(contrast);
      const ChangeWeight weight = changes.empty() ? ChangeWeight() : weight_of(rows, *changes[0]);
      ranked.emplace(std::tuple(weight, scenario->cpus, scenario->events), contrast);
    }
  }
  std::set<std::pair<Place, std::string>> told;
  std::vector<Contrast> telling;
  for (const auto& [rank, contrast] : ranked) {
    if (told.emplace(contrast.scenario.on, contrast.after.subject).second)
      telling.push_back(contrast);
  }
  return telling;
}

void describe_build_gates(const RowIndex& rows, Document& document) {
  std::map<Outcome, std::vector<std::pair<const Verdict*, const Scenario*>>> gates;
  for (const Scenario* scenario : sweep_scenarios(rows)) {
    for (const Verdict* it : rows.verdicts_beside(scenario->key({}))) {
      if (it->gate && is_between_builds(*it)) gates[it->outcome].emplace_back(it, scenario);
    }
  }
  if (gates.empty()) return;
  const bool regressed = gates.contains(Outcome::kRegressed);
  const auto& worst = gates[regressed ? Outcome::kRegressed : Outcome::kInconclusive];
  if (worst.empty()) {
    document.findings.push_back(
        {fmt::format("Nothing regressed against the first build: {} unchanged, {} improved.",
                     gates[Outcome::kUnchanged].size(), gates[Outcome::kImproved].size()),
         Tone::kGood});
    return;
  }
  const auto [verdict, scenario] =
      std::ranges::max(worst, {}, [&](const auto& it) { return weight_of(rows, *it.first); });
  const Key& key = verdict->key;
  document.findings.push_back(
      {fmt::format(
           "{}, {} {} against {} in the {} of {}: {}.{}", lead_for(*scenario), key.subject,
           regressed ? "regressed" : "is inconclusive", verdict->against, in_words(key.metric),
           key.phase == Phase::kTotal ? "all phases" : in_words(key.phase),
           verdict->detail.empty() ? format_estimate(*verdict) : verdict->detail,
           worst.size() > 1 ? fmt::format(" That is one of {} such figures.", worst.size()) : ""),
       tone_of(verdict->outcome)});
}

}  // namespace

const Scenario* add_builds_findings(const RowIndex& rows, Document& document) {
  const std::vector<Contrast> telling = telling_contrasts(rows);
  describe_build_gates(rows, document);
  for (const Contrast& contrast : telling) {
    if (document.summary.rows.empty()) document.summary = contrast.by_phase();
    document.findings.push_back({fmt::format(
        "{}, from {} to {}, {}{}", lead_for(contrast.scenario), contrast.before.label(),
        contrast.after.label(), changes_in_words(contrast), totals_in_words(contrast))});
  }
  return telling.empty() ? nullptr : &telling.front().scenario;
}

void add_lone_build_findings(const RowIndex& rows, Document& document) {
  std::map<Place, const Scenario*> largest;
  for (const Scenario* it : sweep_scenarios(rows)) {
    if (builds_in(*it).size() != 1) continue;
    const Scenario*& known = largest[it->on];
    if (known == nullptr || it->cpus > known->cpus) known = it;
  }
  for (const auto& [on, scenario] : largest) {
    const Side build = builds_in(*scenario).front();
    std::vector<std::string> costs;
    for (const Quantity metric :
         {Quantity::kIpis, Quantity::kMoves, Quantity::kSyscalls, Quantity::kTime}) {
      const Key key = scenario->key(build, Phase::kTotal, metric);
      const std::optional<double> value = rows.value(key);
      if (!value || key.variant.emulated) continue;
      costs.push_back(format_value(metric, *value) +
                      (metric.is_time() ? "" : " " + in_words(metric)));
    }
    document.findings.push_back({fmt::format("{}, {} takes {} from open to close.",
                                             lead_for(*scenario), build.label(), listed(costs))});
  }
}

}  // namespace perfrig::harness
