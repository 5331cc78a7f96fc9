// The shape of an event list's text, before any name is looked up. Every view points into the text.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace perfrig {

struct TermSyntax {
  std::string_view name;
  std::optional<std::string_view> value;
};

// name[:part[:part]] or name[:part]/terms/[modifiers]. Only a look-up tells whether a part holds
// modifiers or is a tracepoint's name.
struct EventSyntax {
  std::string_view text;
  std::string_view name;
  std::vector<std::string_view> parts;
  std::optional<std::vector<TermSyntax>> terms;
  std::string_view modifiers;
};

struct GroupSyntax {
  std::vector<EventSyntax> events;
  bool braced = false;
  std::string_view modifiers;
};

// Whether `text` is one or more of perf's modifier letters, taken here or not.
bool is_event_modifiers(std::string_view text);

// Both throw ParseError.
std::vector<GroupSyntax> parse_event_syntax(std::string_view text);
std::vector<TermSyntax> parse_term_syntax(std::string_view text);

// Throws the ParseError for a mistake at `place`, a view into `text`.
[[noreturn]] void refuse_event(std::string_view text, std::string_view place,
                               std::string_view cause);

}  // namespace perfrig
