#include "perfrig/events/resolver.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <utility>

#include "perfrig/events/generic.h"
#include "perfrig/events/qualifiers.h"
#include "perfrig/events/topdown.h"
#include "perfrig/support/error.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

std::string in_quotes(std::string_view text) { return "'" + std::string(text) + "'"; }

bool is_tracepoint_syntax(const EventSyntax& syntax) {
  if (syntax.parts.empty()) return false;
  if (syntax.parts.size() == 2) return true;
  return !is_event_modifiers(syntax.parts[0]) && !generic_event(syntax.name) &&
         !raw_event_config(syntax.name);
}

// perf's terms for a generic event's number.
std::optional<std::uint32_t> type_of_legacy_term(std::string_view name) {
  if (name == "legacy-hardware-config") return PERF_TYPE_HARDWARE;
  if (name == "legacy-cache-config") return PERF_TYPE_HW_CACHE;
  return std::nullopt;
}

// A term without a value is 1.
std::optional<std::uint64_t> term_number(const TermSyntax& term) {
  return parse_decimal_or_hex(term.value.value_or("1"));
}

const TermSyntax* find_term(const std::vector<TermSyntax>& terms, std::string_view name) {
  const auto found = std::find_if(terms.begin(), terms.end(),
                                  [&](const TermSyntax& term) { return term.name == name; });
  return found == terms.end() ? nullptr : &*found;
}

void store_term(Event& event, const FormatField& field, const TermSyntax& term,
                std::string_view text) {
  const std::string_view place = term.value.value_or(term.name);
  const auto number = term_number(term);
  if (!number) refuse_event(text, place, in_quotes(term.name) + " needs a number of up to 64 bits");
  if (*number > field.largest()) {
    refuse_event(text, place,
                 "too large for " + in_quotes(term.name) + ", which takes at most " +
                     std::to_string(field.largest()));
  }
  field.store(event, *number);
}

void bind_to_pmu(Event& event, const Pmu& pmu) {
  event.pmu = pmu.name;
  event.cpus = pmu.cpus;
  event.needs_cpu = pmu.uncore;
}

// Where there are several core PMUs, the upper half of a generic event's config picks one.
void aim_at_hybrid_pmu(Event& event, const Pmu& pmu) {
  if (is_generic_hardware(event)) {
    event.config |= std::uint64_t{pmu.type} << 32;
  } else {
    event.type = pmu.type;
  }
  bind_to_pmu(event, pmu);
}

}  // namespace

std::string_view EventResolver::modifiers_of(const EventSyntax& syntax) {
  const std::size_t named_parts = is_tracepoint_syntax(syntax) ? 1 : 0;
  return syntax.parts.size() > named_parts ? syntax.parts.back() : syntax.modifiers;
}

std::vector<EventInstances> EventResolver::resolve(const EventSyntax& syntax,
                                                   std::string_view group_modifiers) {
  const std::string_view modifiers = modifiers_of(syntax);
  if (syntax.terms && modifiers != syntax.modifiers) {
    refuse_event(text_, modifiers, "modifiers go after the closing '/'");
  }
  const TermSyntax* label = syntax.terms ? find_term(*syntax.terms, "name") : nullptr;
  if (label != nullptr && label->value.value_or("").empty()) {
    refuse_event(text_, label->name, "'name' needs a value");
  }
  std::vector<EventInstances> resolved;
  if (is_tracepoint_syntax(syntax)) {
    resolved = tracepoints(syntax);
  } else {
    resolved.push_back(instances(syntax));
  }
  for (EventInstances& events : resolved) {
    for (Event& event : events) {
      if (label != nullptr) event.name = *label->value;
      if (event.name.empty()) event.name = syntax.text;
      apply_modifiers(event, modifiers, group_modifiers, text_);
      mark_topdown(event);
    }
  }
  return resolved;
}

std::vector<EventInstances> EventResolver::tracepoints(const EventSyntax& syntax) {
  Event event{.type = PERF_TYPE_TRACEPOINT, .pmu = "tracepoint"};
  apply_only_qualifiers(event, syntax);
  const std::string_view modifiers = modifiers_of(syntax);
  const std::string suffix = modifiers.empty() ? "" : ":" + std::string(modifiers);
  std::vector<EventInstances> found;
  for (const auto& [name, id] : catalogue_.tracepoints(syntax.name, syntax.parts[0])) {
    event.name = name + suffix;
    event.config = id;
    found.push_back({event});
  }
  if (!found.empty()) return found;
  if (!catalogue_.pmus_with_alias(syntax.name).empty() || generic_event(syntax.name)) {
    refuse_event(text_, syntax.parts[0], "expected modifiers: u, k, h, G, H, R, D or W");
  }
  const std::string name = std::string(syntax.name) + ":" + std::string(syntax.parts[0]);
  if (!catalogue_.has_tracepoints()) {
    throw Unavailable("cannot look up the tracepoint " + in_quotes(name) +
                      ": /sys/kernel/tracing is not mounted or not readable; as root, run "
                      "'mount -t tracefs nodev /sys/kernel/tracing'");
  }
  std::vector<std::string> known;
  if (suggests_) {
    for (const auto& [other, id] : catalogue_.tracepoints("*", "*")) known.push_back(other);
  }
  refuse_event(text_, syntax.name, "no tracepoint is " + in_quotes(name) + suggest(name, known));
}

EventInstances EventResolver::instances(const EventSyntax& syntax) {
  if (auto event = generic_event(syntax.name)) return without_pmu(std::move(*event), syntax);
  if (syntax.terms) {
    if (syntax.name == "tool") return {of_tool_pmu(syntax)};
    const auto pmus = catalogue_.pmus(syntax.name);
    if (!pmus.empty()) return on_pmus(pmus, *syntax.terms);
  }
  // An alias goes before a raw event, since "read" spells both.
  if (const auto pmus = wanted_among(catalogue_.pmus_with_alias(syntax.name)); !pmus.empty()) {
    Terms terms = syntax.terms.value_or(Terms());
    terms.push_back({.name = syntax.name});
    EventInstances events = on_pmus(pmus, terms);
    for (Event& event : events) {
      if (event.cpus && !event.needs_cpu && catalogue_.core_pmus().size() > 1) {
        event.name =
            join({event.pmu, std::string(syntax.name), std::string(modifiers_of(syntax))}, "/");
      }
    }
    return events;
  }
  auto event = generic_event(syntax.name, LetterCase::kAny);
  if (!event && to_lower(syntax.name) != "slots") event = fact_event(syntax.name);
  if (event) return without_pmu(std::move(*event), syntax);
  const auto config = raw_event_config(syntax.name);
  if (!config) refuse_name(syntax);
  return without_pmu({.type = PERF_TYPE_RAW, .config = *config, .pmu = "cpu"}, syntax);
}

// An event that only another kind of core has is still counted there: it was asked for by name.
std::vector<const Pmu*> EventResolver::wanted_among(std::vector<const Pmu*> pmus) const {
  const auto unwanted = [&](const Pmu* pmu) { return pmu->core && pmu->name != core_pmu_; };
  if (!core_pmu_.empty() && !std::ranges::all_of(pmus, unwanted)) std::erase_if(pmus, unwanted);
  return pmus;
}

Event EventResolver::of_tool_pmu(const EventSyntax& syntax) {
  Terms terms = syntax.terms.value();
  const auto named = std::ranges::find_if_not(terms, is_qualifier_term);
  const std::string_view name = named == terms.end() ? syntax.name : named->name;
  auto event =
      tool_event(name, LetterCase::kAny) ? generic_event(name, LetterCase::kAny) : fact_event(name);
  if (!event) {
    refuse_event(text_, name, "expected one of the tool's events, such as tool/duration_time/");
  }
  terms.erase(named);
  apply_only_qualifiers(*event, {.name = name, .terms = std::move(terms)});
  return *event;
}

EventInstances EventResolver::without_pmu(Event event, const EventSyntax& syntax) {
  apply_only_qualifiers(event, syntax);
  const bool on_cores = is_generic_hardware(event) || event.type == PERF_TYPE_RAW;
  EventInstances events;
  if (!on_cores || catalogue_.core_pmus().size() < 2) {
    events.push_back(std::move(event));
    return events;
  }
  for (const Pmu* pmu : wanted_among(catalogue_.core_pmus())) {
    Event& instance = events.emplace_back(event);
    aim_at_hybrid_pmu(instance, *pmu);
    instance.name =
        join({pmu->name, std::string(syntax.name), std::string(modifiers_of(syntax))}, "/");
  }
  return events;
}

// A pattern may match PMUs of several kinds; those that cannot encode the terms are left out.
EventInstances EventResolver::on_pmus(const std::vector<const Pmu*>& pmus, const Terms& terms) {
  EventInstances events;
  for (const Pmu* pmu : pmus) {
    try {
      EventResolver quiet(text_, catalogue_, false);
      events.push_back(quiet.encode(*pmu, terms));
    } catch (const ParseError&) {
      continue;
    }
  }
  if (events.empty()) events.push_back(encode(*pmus.front(), terms));
  return events;
}

Event EventResolver::encode(const Pmu& pmu, const Terms& terms) {
  Event event{.type = pmu.type};
  bind_to_pmu(event, pmu);
  std::optional<std::string_view> named;
  for (const TermSyntax& term : terms) {
    if (take_qualifier(event, pmu, term, text_)) continue;
    if (term_number(*find_term(terms, term.name)) != term_number(term)) {
      refuse_event(text_, term.name, in_quotes(term.name) + " is given two values");
    }
    if (take_legacy_term(event, pmu, term, text_)) continue;
    const bool names_alias =
        term.name == "event" && term.value && catalogue_.alias(pmu, *term.value);
    if (const auto field = names_alias ? std::nullopt : catalogue_.field(pmu, term.name)) {
      store_term(event, *field, term, text_);
      continue;
    }
    if (!names_alias && term_number(term) != 1) refuse_term(pmu, term.name);
    const std::string_view name = names_alias ? *term.value : term.name;
    apply_named_event(event, pmu, name, terms);
    if (named) refuse_event(text_, name, "the event is already " + in_quotes(*named));
    named = name;
  }
  return event;
}

bool EventResolver::take_qualifier(Event& event, const Pmu& pmu, const TermSyntax& term,
                                   std::string_view text) {
  if (!is_qualifier_term(term)) return false;
  if ((term.name == "cpu" || term.name == "percore") && catalogue_.field(pmu, term.name)) {
    return false;
  }
  apply_qualifier_term(event, term, catalogue_, text);
  return true;
}

bool EventResolver::take_legacy_term(Event& event, const Pmu& pmu, const TermSyntax& term,
                                     std::string_view text) {
  const auto type = type_of_legacy_term(term.name);
  if (!type || !pmu.core) return false;
  event.type = *type;
  store_term(event, {.mask = kGenericEventBits}, term, text);
  if (catalogue_.core_pmus().size() > 1) aim_at_hybrid_pmu(event, pmu);
  return true;
}

void EventResolver::apply_named_event(Event& event, const Pmu& pmu, std::string_view name,
                                      const Terms& given) {
  const auto generic = generic_event(name, LetterCase::kAny);
  if (const auto alias = catalogue_.alias(pmu, name)) {
    try {
      apply_alias(event, pmu, *alias, given);
    } catch (const ParseError& error) {
      const std::string_view message = error.what();
      const std::size_t cause = message.find(": ") + 2;
      refuse_event(text_, name,
                   "PMU " + pmu.name + " defines it as " + in_quotes(alias->terms) + ": " +
                       std::string(message.substr(cause, message.find('\n') - cause)));
    }
  } else if (const auto config = raw_event_config(name)) {
    event.config |= *config;
  } else if (generic && generic->type == PERF_TYPE_SOFTWARE && pmu.type == PERF_TYPE_SOFTWARE) {
    event.config |= generic->config;
    event.unit = generic->unit;
    event.scale = generic->scale;
  } else if (generic && pmu.core && is_generic_hardware(*generic)) {
    event.type = generic->type;
    event.config |= generic->config;
    if (catalogue_.core_pmus().size() > 1) aim_at_hybrid_pmu(event, pmu);
  } else {
    refuse_term(pmu, name);
  }
}

void EventResolver::apply_alias(Event& event, const Pmu& pmu, const EventDefinition& alias,
                                const Terms& given) {
  for (const TermSyntax& term : parse_term_syntax(alias.terms)) {
    const TermSyntax* own = find_term(given, term.name);
    if ((own != nullptr && term_number(*own)) || take_qualifier(event, pmu, term, alias.terms) ||
        take_legacy_term(event, pmu, term, alias.terms)) {
      continue;
    }
    if (term.value == "?") {
      refuse_event(alias.terms, term.name, "give a value for " + in_quotes(term.name));
    }
    if (const auto field = catalogue_.field(pmu, term.name)) {
      store_term(event, *field, term, alias.terms);
    } else if (term_number(term) != 0) {
      refuse_event(alias.terms, term.name, "its format has no " + in_quotes(term.name));
    }
  }
  event.unit = alias.unit;
  event.scale = alias.scale;
  event.per_package = alias.per_package;
  event.snapshot = alias.snapshot;
  event.constant = alias.mean_latency;
}

// For an event whose name says all that there is to encode.
void EventResolver::apply_only_qualifiers(Event& event, const EventSyntax& syntax) {
  if (!syntax.terms) return;
  for (const TermSyntax& term : *syntax.terms) {
    if (!is_qualifier_term(term)) {
      refuse_event(text_, term.name,
                   in_quotes(syntax.name) +
                       " takes no term but name=, cpu= and percore; for others, name its PMU");
    }
    apply_qualifier_term(event, term, catalogue_, text_);
  }
}

// The codes are the same on every processor that has them, but mean other events on older ones.
void EventResolver::mark_topdown(Event& event) {
  const bool is_fraction = (event.config & ~kTopdownFractionIndex) == kTopdownFractions;
  if (event.tool || event.type != PERF_TYPE_RAW || event.config1 != 0 ||
      (!is_fraction && event.config != kTopdownSlots)) {
    return;
  }
  for (const Pmu* pmu : catalogue_.core_pmus()) {
    if (pmu->type != PERF_TYPE_RAW || !catalogue_.alias(*pmu, "slots")) continue;
    event.topdown = is_fraction ? TopdownRole::kFraction : TopdownRole::kSlots;
  }
}

void EventResolver::refuse_name(const EventSyntax& syntax) {
  if (const auto defined = catalogue_.definitions(syntax.name); !defined.empty()) {
    const std::string& pmu = defined.front().pmu;
    refuse_event(text_, syntax.name,
                 in_quotes(syntax.name) + " needs the PMU " + in_quotes(pmu.empty() ? "cpu" : pmu) +
                     ", which this machine lacks");
  }
  std::vector<std::string> known;
  if (suggests_) {
    known = generic_event_names();
    append(known, catalogue_.defined_names());
    for (const Pmu* pmu : catalogue_.pmus("*")) {
      append(known, catalogue_.alias_names(*pmu));
      if (!syntax.terms) continue;
      const std::string stem = pmu->name.substr(0, pmu->name.find_last_not_of("0123456789_") + 1);
      append(known, {pmu->name, stem, stem.substr(stem.starts_with("uncore_") ? 7 : 0)});
    }
  }
  refuse_event(text_, syntax.name,
               (syntax.terms ? "no PMU or event is named " : "no event is named ") +
                   in_quotes(syntax.name) + suggest(syntax.name, known));
}

void EventResolver::refuse_term(const Pmu& pmu, std::string_view name) {
  std::string advice;
  if (suggests_) {
    std::vector<std::string> terms = catalogue_.field_names(pmu);
    append(terms, {"config", "config1", "config2", "config3", "config4", "name", "cpu", "percore"});
    std::vector<std::string> known = terms;
    append(known, catalogue_.alias_names(pmu));
    advice = suggest(name, known);
    if (advice.empty()) advice = "; its terms are " + join(terms, ", ");
  }
  refuse_event(text_, name,
               "PMU " + pmu.name + " has no term or event " + in_quotes(name) + advice);
}

}  // namespace perfrig
