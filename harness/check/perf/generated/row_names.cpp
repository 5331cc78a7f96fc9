#include "harness/check/perf/generated/row_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "perfrig/support/text.h"

namespace perfrig::harness::generated {

bool has_word(std::string_view text, std::string_view word) {
  const std::string lower = to_lower(text);
  const std::string wanted = to_lower(word);
  const auto goes_on = [&](std::size_t at) {
    return at < lower.size() && (std::isalnum(static_cast<unsigned char>(lower[at])) != 0 ||
                                 contains("_-.=", lower[at]));
  };
  for (std::size_t at = lower.find(wanted); at != lower.npos; at = lower.find(wanted, at + 1)) {
    if (!goes_on(at - 1) && !goes_on(at + wanted.size())) return true;
  }
  return false;
}

std::vector<RowOwner> owners_of(const Case& made, const std::string& name) {
  const std::vector<SimPmu>& pmus = made.hardware->model().pmus;
  const auto named = std::ranges::find_if(pmus, [&](const SimPmu& pmu) {
    return name.starts_with(pmu.name + "/") || name.ends_with("[" + pmu.name + "]");
  });
  std::vector<RowOwner> owners;
  std::size_t longest = 1;
  for (const WantedEvent& event : made.events) {
    const Part* part = nullptr;
    if (named != pmus.end()) {
      const auto own = std::ranges::find(event.parts, &*named, &Part::pmu);
      if (own == event.parts.end()) continue;
      part = &*own;
    }
    std::size_t length = 0;
    for (const std::string& key : event.keys) {
      if (has_word(name, key)) length = std::max(length, key.size());
    }
    if (length > longest) owners.clear();
    if (length >= longest) owners.push_back({&event, part});
    longest = std::max(longest, length);
  }
  return owners;
}

bool is_right_name(const Case& made, const RowOwner& owner, const std::string& name) {
  const WantedEvent& event = *owner.event;
  const std::string& own = event.modifiers;
  std::vector<std::string> endings{own};
  // Older releases leave the modifiers out of some names.
  if (!made.build.self && !made.build.is_newest()) endings.emplace_back();
  // A fallback adds its letter to whichever name the release has.
  for (const std::string& first : std::vector(endings)) {
    if (made.has(Feature::kUnprivileged)) endings.push_back(first + "u");
    if (made.has(Feature::kNeedsExcludeGuest)) endings.push_back(first + "H");
  }
  if (event.in_braces) endings.push_back(own + made.group_modifiers);
  const std::string pmu = owner.part != nullptr ? owner.part->pmu->name : "";
  std::vector<std::string> names;
  for (const std::string& letters : endings) {
    const std::string suffix = letters.empty() ? "" : ":" + letters;
    if (!event.given_name.empty()) {
      const std::string added = letters.substr(std::min(own.size(), letters.size()));
      names.insert(names.end(), {event.given_name, event.given_name + suffix,
                                 fmt::format("{}:{}", event.given_name, added)});
      continue;
    }
    const std::string& key = event.keys.front();
    names.insert(names.end(), {event.spelt(letters), fmt::format("{}/{}/{}", pmu, key, letters),
                               fmt::format("{}/{}{}/", pmu, key, suffix)});
  }
  return std::ranges::any_of(names, [&](const std::string& right) {
    return name == right || name == fmt::format("{} [{}]", right, pmu);
  });
}

}  // namespace perfrig::harness::generated
