#include "harness/results/names.h"

#include <fmt/format.h>

#include <algorithm>

#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// Of the kinds before Quantity::kCall.
constexpr std::array kQuantityNames{
    "time_ns",     "cpu_time_ns", "skew_ns",          "syscalls",
    "ipis",        "idle_ipis",   "event_operations", "away_operations",
    "cross_calls", "moves",       "growing_syscalls"};
static_assert(kQuantityNames.size() == Quantity::kCall);
constexpr std::string_view kCallPrefix = "syscalls:";
constexpr std::string_view kReportedPrefix = "reported:";

// A tag is a flag, or else the start of one that has a value.
struct VariantTag {
  std::string_view word;
  bool Variant::*flag = nullptr;
  std::string Variant::*value = nullptr;
};

// In the order in which they are written.
constexpr auto kVariantTags = std::to_array<VariantTag>({
    {"opened-enabled", &Variant::opened_enabled},
    {"break-even", &Variant::break_even},
    {"unmerged", &Variant::unmerged},
    {"control", &Variant::control},
    {"kernel=", nullptr, &Variant::kernel},
    {"shape=", nullptr, &Variant::shape},
    {"emulated", &Variant::emulated},
});

// Sets `value` if `word` is among the `known`, and gives it back if it is not.
template <typename Enum>
std::string read_word(const auto& known, const std::string& word, Enum& value) {
  const auto found = std::ranges::find(known, word);
  if (found == known.end()) return word;
  value = static_cast<Enum>(found - known.begin());
  return "";
}

Quantity quantity_named(const std::string& word) {
  if (word.starts_with(kCallPrefix)) return {Quantity::kCall, word.substr(kCallPrefix.size())};
  if (word.starts_with(kReportedPrefix)) {
    return {Quantity::kReported, word.substr(kReportedPrefix.size())};
  }
  Quantity metric(word.ends_with("_ns") ? Quantity::kOtherTime : Quantity::kOther);
  metric.name = read_word(kQuantityNames, word, metric.kind);
  return metric;
}

Variant variant_named(std::string_view tags) {
  Variant variant;
  std::vector<std::string> other;
  for (const std::string_view word : split(tags, ',')) {
    const auto* tag = std::ranges::find_if(kVariantTags, [&](const VariantTag& known) {
      return word.starts_with(known.word) && (word == known.word) == (known.flag != nullptr);
    });
    if (tag == kVariantTags.end()) {
      other.emplace_back(word);
    } else if (tag->flag != nullptr) {
      variant.*tag->flag = true;
    } else {
      variant.*tag->value = word.substr(tag->word.size());
    }
  }
  variant.other = join(other, ",");
  return variant;
}

}  // namespace

std::string name(const Quantity& metric) {
  if (metric.kind < Quantity::kCall) return kQuantityNames.at(metric.kind);
  if (metric.kind == Quantity::kReported) return std::string(kReportedPrefix) + metric.name;
  return std::string(metric.kind == Quantity::kCall ? kCallPrefix : "") + metric.name;
}

std::string name(const Variant& variant) {
  std::vector<std::string> tags;
  if (!variant.other.empty()) tags.push_back(variant.other);
  for (const auto& [word, flag, value] : kVariantTags) {
    if (flag != nullptr && variant.*flag) tags.emplace_back(word);
    if (value != nullptr && !(variant.*value).empty()) {
      tags.push_back(std::string(word) + variant.*value);
    }
  }
  return join(tags, ",");
}

std::string name(const Key& key) {
  const KeyWords words = words_of(key);
  std::string text =
      fmt::format("{} {} {} on {}", key.subject, words.phase, words.metric, name(key.on));
  if (key.cpus > 0) text += fmt::format(", cpus {}", key.cpus);
  if (key.events > 0) text += fmt::format(", events {}, group {}", key.events, key.group);
  text += ", " + words.load;
  return words.variant.empty() ? text : text + ", " + words.variant;
}

KeyWords words_of(const Key& key) {
  return {key.other_load.empty() ? name(key.load) : key.other_load,
          key.other_phase.empty() ? name(key.phase) : key.other_phase, name(key.metric),
          name(key.variant)};
}

Key with_words(Key key, const KeyWords& words) {
  key.other_load = read_word(spellings(key.load), words.load, key.load);
  key.other_phase = read_word(spellings(key.phase), words.phase, key.phase);
  // Its unit and direction are fields of their own.
  const Quantity named = quantity_named(words.metric);
  key.metric.kind = named.kind;
  key.metric.name = named.name;
  key.variant = variant_named(words.variant);
  return key;
}

}  // namespace perfrig::harness
