#include "harness/results/row_index.h"

#include <algorithm>

#include "perfrig/counting/strategy.h"

namespace perfrig::harness {
namespace {

bool is_strategy(const std::string& subject) {
  static const std::vector<std::string> kKnown = strategy_names();
  return std::ranges::count(kKnown, subject) > 0;
}

// What all rows of a scenario have in common.
Key scenario_key(const Key& key) {
  Key common{"", key.on, key.cpus, key.events, key.group, key.load, Phase::kTotal, {}, key.variant};
  common.variant.unmerged = common.variant.control = common.variant.emulated = false;
  return common;
}

}  // namespace

RowIndex::RowIndex(const Results& results) {
  for (const Measurement& row : results.measurements) {
    rows_[row.key] = &row;
    add(row.key).rows.push_back(&row);
  }
  for (const Verdict& verdict : results.verdicts) {
    verdicts_[{verdict.key, verdict.against}] = &verdict;
    add(verdict.key).verdicts.push_back(&verdict);
  }
}

RowIndex::Group& RowIndex::add(const Key& key) {
  const auto [entry, is_new] = groups_.try_emplace(scenario_key(key), Group{scenarios_.size()});
  if (is_new) {
    scenarios_.push_back({key.on, key.cpus, key.events, key.group, key.load, entry->first.variant});
  }
  Scenario& scenario = scenarios_[entry->second.position];
  scenario.variant.emulated = scenario.variant.emulated || key.variant.emulated;
  if (!key.variant.control && !scenario.has(side_of(key))) scenario.sides.push_back(side_of(key));
  return entry->second;
}

const RowIndex::Group& RowIndex::group_of(const Key& key) const {
  static const Group kNone;
  const auto found = groups_.find(scenario_key(key));
  return found == groups_.end() ? kNone : found->second;
}

const Measurement* RowIndex::find(const Key& key) const {
  const auto found = rows_.find(key);
  return found == rows_.end() ? nullptr : found->second;
}

std::optional<double> RowIndex::value(const Key& key) const {
  const Measurement* row = find(key);
  return row == nullptr ? std::nullopt : std::optional(row->value);
}

const Verdict* RowIndex::verdict(const Key& key, const std::string& against) const {
  const auto found = verdicts_.find({key, against});
  return found == verdicts_.end() ? nullptr : found->second;
}

const std::vector<const Measurement*>& RowIndex::rows_beside(const Key& key) const {
  return group_of(key).rows;
}

const std::vector<const Verdict*>& RowIndex::verdicts_beside(const Key& key) const {
  return group_of(key).verdicts;
}

bool is_build(const std::string& subject) {
  return !is_strategy(subject) && subject != kIdleWindow && subject != kBaseline;
}

bool is_of_a_build(const Key& key) {
  return key.events > 0 && !key.variant.break_even && is_build(key.subject);
}

std::vector<Side> builds_in(const Scenario& scenario) {
  std::vector<Side> builds = scenario.sides;
  std::erase_if(
      builds, [&](const Side& side) { return side.control || !is_of_a_build(scenario.key(side)); });
  return builds;
}

bool is_between_builds(const Verdict& verdict) {
  return is_of_a_build(verdict.key) && is_build(verdict.against) && !verdict.key.variant.control;
}

Key naive_key(Key key) {
  key.subject = kNaive;
  key.variant.unmerged = key.variant.control = false;
  return key;
}

bool is_exact_count(const Key& key) {
  if (key.on == Place::kSim) return true;
  if (is_of_a_build(key)) {
    return key.phase == Phase::kStartUp ? key.metric == Quantity::kGrowingSyscalls
                                        : key.metric.counts_calls();
  }
  return key.metric.counts_calls() && is_strategy(key.subject) &&
         !find_strategy(key.subject).threaded;
}

bool is_optional_row(const Key& key) {
  // A build's start-up changes with its libraries and its environment.
  const bool is_fixed_cost = is_of_a_build(key) && key.phase == Phase::kStartUp &&
                             key.metric != Quantity::kGrowingSyscalls;
  return key.variant.control || key.variant.break_even || is_fixed_cost ||
         (key.events > 0 && key.metric == Quantity::kCrossCalls) ||
         (key.metric.kind == Quantity::kCall && !is_exact_count(key));
}

bool has_time_ratio(const Key& key) {
  return key.metric == Quantity::kTime && key.subject != kNaive && !is_optional_row(key) &&
         !key.variant.emulated;
}

}  // namespace perfrig::harness
