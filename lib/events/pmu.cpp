#include "perfrig/events/pmu.h"

#include <fnmatch.h>

#include <bit>

#include "perfrig/support/text.h"

namespace perfrig {
namespace {

std::string_view without_uncore_prefix(std::string_view name) {
  constexpr std::string_view kPrefix = "uncore_";
  return name.starts_with(kPrefix) ? name.substr(kPrefix.size()) : name;
}

// "_3" and "3", or an address as in "ddr_pmu_87e1b0000000". A short run of hexadecimal letters is
// part of a name, as in "cpum_cf".
bool is_instance_suffix(std::string_view suffix) {
  const bool separated = suffix.starts_with('_');
  if (separated) suffix.remove_prefix(1);
  if (parse_number<std::uint64_t>(suffix)) return true;
  return separated && suffix.size() > 2 && parse_number<std::uint64_t>(suffix, 16);
}

std::optional<std::uint64_t> bit_range_mask(std::string_view range) {
  const std::vector<std::string_view> ends = split(range, '-');
  const auto low = parse_number<unsigned>(trim(ends.front()));
  const auto high = parse_number<unsigned>(trim(ends.back()));
  if (ends.size() > 2 || !low || !high || *low > *high || *high > 63) return std::nullopt;
  return (~std::uint64_t{0} >> (63 - *high + *low)) << *low;
}

}  // namespace

bool pmu_matches(std::string_view pattern, std::string_view pmu) {
  const std::string wanted(without_uncore_prefix(to_lower(pattern)));
  const std::string name(without_uncore_prefix(to_lower(pmu)));
  if (wanted.find_first_of("*?[") != std::string::npos) {
    const bool prefixed = pattern.starts_with("uncore");
    return ::fnmatch(to_lower(pattern).c_str(), (prefixed ? to_lower(pmu) : name).c_str(), 0) == 0;
  }
  if (!name.starts_with(wanted)) return false;
  const std::string_view suffix = std::string_view(name).substr(wanted.size());
  // "cha_1" does not stand for "cha_10".
  const bool numbered = !wanted.empty() && wanted.back() >= '0' && wanted.back() <= '9';
  return suffix.empty() || (is_instance_suffix(suffix) && (!numbered || suffix.front() == '_'));
}

std::optional<FormatField> FormatField::whole_word(std::string_view name) {
  if (name == "config") return FormatField{&Event::config};
  if (name == "config1") return FormatField{&Event::config1};
  if (name == "config2") return FormatField{&Event::config2};
  if (name == "config3") return FormatField{&Event::config3};
  if (name == "config4") return FormatField{&Event::config4};
  return std::nullopt;
}

std::optional<FormatField> FormatField::parse(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() != 2) return std::nullopt;
  const std::optional<FormatField> word = whole_word(parts[0]);
  if (!word) return std::nullopt;
  FormatField field{word->word, 0};
  for (const std::string_view range : split(parts[1], ',')) {
    const auto mask = bit_range_mask(range);
    if (!mask) return std::nullopt;
    field.mask |= *mask;
  }
  return field;
}

std::uint64_t FormatField::largest() const {
  return mask == 0 ? 0 : ~std::uint64_t{0} >> (64 - std::popcount(mask));
}

void FormatField::store(Event& event, std::uint64_t value) const {
  for (std::uint64_t rest = mask; rest != 0; rest &= rest - 1, value >>= 1) {
    event.*word |= (value & 1) << std::countr_zero(rest);
  }
}

}  // namespace perfrig
