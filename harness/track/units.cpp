#include "harness/track/units.h"

#include <array>
#include <map>
#include <utility>

#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// What may follow a prefix. The case of b, j and w matters.
std::optional<UnitTerm> bare_term(std::string_view text) {
  std::string word = to_lower(text);
  if (word.size() > 2 && word.ends_with('s')) word.pop_back();
  if (text == "B" || word == "byte") return UnitTerm{Dimension::kBytes};
  if (text == "b" || word == "bit") return UnitTerm{Dimension::kBytes, "", 0.125};
  if (text == "J" || word == "joule") return UnitTerm{Dimension::kEnergy};
  if (text == "W" || word == "watt") return UnitTerm{Dimension::kPower};
  static const std::map<std::string, std::string> kThings = {
      {"", ""},           {"op", "op"},        {"operation", "op"},   {"req", "req"},
      {"request", "req"}, {"iter", "iter"},    {"iteration", "iter"}, {"item", "item"},
      {"elem", "elem"},   {"element", "elem"}, {"msg", "msg"},        {"message", "msg"},
      {"flop", "flop"},   {"cycle", "cycle"},  {"row", "row"},        {"event", "event"},
      {"p", "packet"},    {"packet", "packet"}};
  const auto found = kThings.find(word);
  return found == kThings.end() ? std::nullopt : std::optional(UnitTerm{.thing = found->second});
}

UnitTerm parse_term(std::string_view text) {
  text = trim(text);
  if (const std::optional<double> time = nanoseconds_in(text)) return {Dimension::kTime, "", *time};
  if (text == "1") return {};
  static constexpr auto kPrefixes =
      std::to_array<std::pair<std::string_view, double>>({{"", 1},
                                                          {"Ki", 0x1p10},
                                                          {"ki", 0x1p10},
                                                          {"Mi", 0x1p20},
                                                          {"Gi", 0x1p30},
                                                          {"Ti", 0x1p40},
                                                          {"k", 1e3},
                                                          {"K", 1e3},
                                                          {"M", 1e6},
                                                          {"G", 1e9},
                                                          {"T", 1e12},
                                                          {"kilo", 1e3},
                                                          {"mega", 1e6},
                                                          {"giga", 1e9},
                                                          {"m", 1e-3},
                                                          {"u", 1e-6},
                                                          {"µ", 1e-6}});
  for (const auto& [prefix, scale] : kPrefixes) {
    std::optional<UnitTerm> term =
        text.starts_with(prefix) ? bare_term(trim(text.substr(prefix.size()))) : std::nullopt;
    // "mb" and "mops" are no thousandths.
    if (!term || (scale < 1 && term->dimension != Dimension::kEnergy &&
                  term->dimension != Dimension::kPower))
      continue;
    term->scale *= scale;
    return *term;
  }
  std::string thing = to_lower(text);
  if (thing.size() > 2 && thing.ends_with('s') && !thing.ends_with("ss")) thing.pop_back();
  return {.thing = thing};
}

std::optional<double> term_factor(const UnitTerm& from, const UnitTerm& to) {
  if (from.dimension != to.dimension || from.thing != to.thing) return std::nullopt;
  return from.scale / to.scale;
}

}  // namespace

CompoundUnit parse_unit(std::string_view unit) {
  const std::string lower = to_lower(unit);
  for (const std::string_view slash : {"/", " per ", "_per_", "-per-"}) {
    const std::size_t at = lower.find(slash);
    if (at != std::string::npos)
      return {parse_term(unit.substr(0, at)), parse_term(unit.substr(at + slash.size()))};
  }
  // A rate in one word: kHz, Mbps, GFLOPS.
  const auto rate_of = [&](std::size_t suffix) {
    return CompoundUnit{parse_term(unit.substr(0, unit.size() - suffix)), parse_term("s")};
  };
  if (lower.ends_with("hz") || lower.ends_with("bps") || lower.ends_with("pps")) return rate_of(2);
  return lower.ends_with("flops") ? rate_of(1) : CompoundUnit{parse_term(unit)};
}

std::optional<double> nanoseconds_in(std::string_view unit) {
  static const std::map<std::string, double> kUnits = {
      {"ps", 1e-3},         {"ns", 1},     {"nsec", 1},     {"nanosecond", 1},
      {"us", 1e3},          {"µs", 1e3},   {"μs", 1e3},     {"usec", 1e3},
      {"microsecond", 1e3}, {"ms", 1e6},   {"msec", 1e6},   {"millisecond", 1e6},
      {"s", 1e9},           {"sec", 1e9},  {"second", 1e9}, {"min", 6e10},
      {"minute", 6e10},     {"h", 3.6e12}, {"hour", 3.6e12}};
  std::string word = to_lower(unit);
  if (word.size() > 3 && word.ends_with('s')) word.pop_back();
  const auto found = kUnits.find(word);
  return found == kUnits.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> unit_factor(std::string_view from, std::string_view to) {
  if (from == to || from.empty() || to.empty()) return 1;
  const CompoundUnit given = parse_unit(from);
  const CompoundUnit wanted = parse_unit(to);
  if (given.per.has_value() != wanted.per.has_value()) return std::nullopt;
  const std::optional<double> amount = term_factor(given.amount, wanted.amount);
  const std::optional<double> per = given.per ? term_factor(*wanted.per, *given.per) : 1;
  return amount && per ? std::optional(*amount * *per) : std::nullopt;
}

}  // namespace perfrig::harness
