// What may be said of any event, whatever its PMU: modifiers, and the terms that set no config bit.
#pragma once

#include <string_view>

#include "perfrig/events/catalogue.h"
#include "perfrig/events/syntax.h"

namespace perfrig {

// name, metric-id, period, cpu or percore. A PMU's own field of one of the last two names wins.
bool is_qualifier_term(const TermSyntax& term);

// Both throw ParseError for a mistake in `text`, into which their other views point.
void apply_qualifier_term(Event& event, const TermSyntax& term, EventCatalogue& catalogue,
                          std::string_view text);
// A group's modifiers add to the event's own.
void apply_modifiers(Event& event, std::string_view own, std::string_view group,
                     std::string_view text);

// Adds a modifier to the event's name, as the user would have written it.
void add_modifier_to_name(Event& event, char letter);

}  // namespace perfrig
