#include "perfrig/events/qualifiers.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <string>

#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

// p, P and S concern sampling, and change nothing in a count.
constexpr std::string_view kTakenModifiers = "ukhGHRDWpPS";

// Nothing for a PMU that counts on every CPU.
std::optional<CpuMap> cpus_of_term(const TermSyntax& term, EventCatalogue& catalogue,
                                   std::string_view text) {
  const std::string_view value = term.value.value_or("");
  if (std::ranges::count(catalogue.pmu_names(), value) > 0) {
    if (const auto pmus = catalogue.pmus(value); !pmus.empty()) return pmus.front()->cpus;
  }
  try {
    const auto number = parse_decimal_or_hex(value);
    CpuMap cpus = CpuMap::parse(number ? std::to_string(*number) : std::string(value));
    if (!cpus.empty()) return cpus;
  } catch (const InputError&) {
    // Said below, with its place in the event.
  }
  refuse_event(text, term.value.value_or(term.name),
               "'cpu' needs a CPU, a range such as 0-3, or the name of one of this machine's PMUs");
}

void refuse_other_modifiers(std::string_view letters, std::string_view text) {
  const std::size_t bad = letters.find_first_not_of(kTakenModifiers);
  if (bad == std::string_view::npos) return;
  const std::string letter = "'" + std::string(letters.substr(bad, 1)) + "'";
  refuse_event(text, letters.substr(bad),
               letters[bad] == 'b'
                   ? letter + " asks for BPF counters, which perfrig does not have"
                   : letter + " is not one of the modifiers u, k, h, G, H, R, D, W");
}

}  // namespace

bool is_qualifier_term(const TermSyntax& term) {
  return term.name == "name" || term.name == "metric-id" || term.name == "period" ||
         term.name == "cpu" || term.name == "percore";
}

void apply_qualifier_term(Event& event, const TermSyntax& term, EventCatalogue& catalogue,
                          std::string_view text) {
  if (term.name == "cpu") {
    if (const auto cpus = cpus_of_term(term, catalogue, text)) {
      event.chosen_cpus = merge(event.chosen_cpus.value_or(CpuMap()), *cpus);
    }
  } else if (term.name == "percore") {
    const auto value = parse_decimal_or_hex(term.value.value_or("1"));
    if (!value || *value > 1) refuse_event(text, *term.value, "'percore' is 0 or 1");
    event.per_core = value == 1;
  }
}

void apply_modifiers(Event& event, std::string_view own, std::string_view group,
                     std::string_view text) {
  refuse_other_modifiers(own, text);
  refuse_other_modifiers(group, text);
  const auto has = [&](char letter) { return contains(own, letter) || contains(group, letter); };
  if (has('u') || has('k') || has('h')) {
    event.exclude_user = !has('u');
    event.exclude_kernel = !has('k');
    event.exclude_hv = !has('h');
  }
  if (has('G')) {
    event.sides = has('H') ? GuestSides::kBoth : GuestSides::kGuest;
  } else if (has('H')) {
    event.sides = GuestSides::kHost;
  }
  event.pinned = contains(own, 'D');
  // Only sampling could measure a latency, so the event is never opened.
  if (has('R')) {
    event.tool = ToolEvent::kConstant;
  } else if (!event.tool) {
    event.constant.reset();
  }
}

void add_modifier_to_name(Event& event, char letter) {
  const auto colons = std::ranges::count(event.name, ':');
  const bool at_modifiers =
      contains(event.name, '/') || colons > (event.type == PERF_TYPE_TRACEPOINT ? 1 : 0);
  if (!at_modifiers) event.name += ':';
  event.name += letter;
}

}  // namespace perfrig
