#include "harness/report/sweep_view.h"

#include <algorithm>
#include <tuple>

#include "harness/report/text_format.h"
#include "harness/results/variant.h"
#include "perfrig/counting/strategy.h"

namespace perfrig::harness {
namespace {

Key key_in_sweep(const SweepPlace& place, const SweepSide& side, const std::string& phase,
                 const std::string& metric) {
  Key key = place.key;
  key.subject = side.strategy;
  key.phase = phase;
  key.metric = metric;
  if (side.unmerged) key.variant = with_tag(key.variant, kUnmergedTag);
  return key;
}

// Takes `tag` off, and puts it last if it was there, so that keys compare whatever their order.
bool move_tag_last(Key& key, std::string_view tag) {
  if (!has_tag(key.variant, tag)) return false;
  key.variant = with_tag(without_tag(key.variant, tag), tag);
  return true;
}

Key normal_sweep_key(Key key) {
  key.variant = without_tag(key.variant, kEmulatedTag);
  move_tag_last(key, kUnmergedTag);
  move_tag_last(key, kControlTag);
  return key;
}

}  // namespace

std::string SweepSide::label() const { return unmerged ? strategy + ", unmerged" : strategy; }

std::size_t SweepSide::colour() const {
  const std::vector<std::string> names = strategy_names();
  return unmerged ? names.size() + 1
                  : static_cast<std::size_t>(std::ranges::find(names, strategy) - names.begin());
}

std::string SweepPlace::workload() const {
  std::string text = count_of(static_cast<std::size_t>(key.events), "event");
  if (key.group > 1) text += " in groups of " + std::to_string(key.group);
  if (key.load != "idle") text += ", " + key.load;
  return key.variant.empty() ? text : text + ", " + key.variant;
}

std::string SweepPlace::label() const {
  return count_of(static_cast<std::size_t>(key.cpus), "CPU") + ", " + workload();
}

bool SweepPlace::has(const SweepSide& side) const { return std::ranges::count(sides, side) > 0; }

SweepView::SweepView(const Run& run) {
  std::map<Key, std::size_t> known;
  for (const Measurement& row : run.measurements) {
    if (row.key.events <= 0 || has_tag(row.key.variant, kBreakEvenTag)) continue;
    Key key = normal_sweep_key(row.key);
    values_[key] = row.value;
    if (has_tag(key.variant, kControlTag)) continue;
    const SweepSide side{key.subject, has_tag(key.variant, kUnmergedTag)};
    key.subject = key.phase = key.metric = "";
    key.variant = without_tag(key.variant, kUnmergedTag);
    const auto [entry, is_new] = known.try_emplace(key, places_.size());
    if (is_new) places_.push_back({key});
    SweepPlace& place = places_[entry->second];
    place.emulated = place.emulated || has_tag(row.key.variant, kEmulatedTag);
    if (!place.has(side)) place.sides.push_back(side);
  }
  for (const Verdict& verdict : run.verdicts) {
    verdicts_[{normal_sweep_key(verdict.key), verdict.against}] = &verdict;
  }
}

const SweepPlace* SweepView::largest(Source on) const {
  const auto rank = [](const Key& key) {
    return std::tuple(key.cpus, key.load == "idle", -key.group, key.variant.empty(), key.events);
  };
  const SweepPlace* found = nullptr;
  for (const SweepPlace& place : places_) {
    if (place.key.on == on && (found == nullptr || rank(place.key) > rank(found->key)))
      found = &place;
  }
  return found;
}

const SweepPlace* SweepView::model_of(const SweepPlace& place) const {
  Key key = place.key;
  key.on = Source::kSim;
  key.variant = has_tag(key.variant, kOpenedEnabledTag) ? kOpenedEnabledTag : "";
  const auto found = std::ranges::find(places_, key, &SweepPlace::key);
  return found == places_.end() || place.key.on == Source::kSim ? nullptr : &*found;
}

std::optional<double> SweepView::value(const SweepPlace& place, const SweepSide& side,
                                       const std::string& phase, const std::string& metric) const {
  const auto found = values_.find(key_in_sweep(place, side, phase, metric));
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

const Verdict* SweepView::verdict(const SweepPlace& place, const SweepSide& side,
                                  const std::string& against, const std::string& phase,
                                  const std::string& metric) const {
  const auto found = verdicts_.find({key_in_sweep(place, side, phase, metric), against});
  return found == verdicts_.end() ? nullptr : found->second;
}

std::vector<const Verdict*> SweepView::controls(const SweepPlace& place) const {
  Key wanted = place.key;
  wanted.variant = with_tag(wanted.variant, kControlTag);
  std::vector<const Verdict*> found;
  for (const auto& [judged, verdict] : verdicts_) {
    Key key = judged.first;
    key.subject = key.phase = key.metric = "";
    if (key == wanted) found.push_back(verdict);
  }
  return found;
}

std::optional<double> SweepView::idle(const SweepPlace& place, const std::string& metric) const {
  SweepPlace window = place;
  window.key.variant = with_tag(place.key.variant, kControlTag);
  return value(window, {"idle"}, "total", metric);
}

}  // namespace perfrig::harness
