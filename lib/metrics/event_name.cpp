#include "perfrig/metrics/event_name.h"

#include <algorithm>

#include "perfrig/events/generic.h"
#include "perfrig/events/syntax.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

// Where the modifiers begin; the name's size if it has none.
std::size_t modifiers_start(std::string_view name) {
  const std::size_t mark = name.find_last_of(":/");
  const bool found = mark != std::string_view::npos && is_event_modifiers(name.substr(mark + 1));
  return found ? mark + 1 : name.size();
}

}  // namespace

std::string unescape_event_name(std::string_view name) {
  std::string plain;
  plain.reserve(name.size());
  for (const char letter : name) {
    if (letter != '\\') plain += letter == '@' ? '/' : letter;
  }
  return plain;
}

std::string event_name_key(std::string_view name) {
  const std::size_t start = modifiers_start(name);
  return to_lower(name.substr(0, start)).append(name.substr(start));
}

std::vector<std::string_view> event_name_words(std::string_view text) {
  std::vector<std::string_view> found;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of("/,=:{}' \t\r\n"));
    if (!word.empty()) found.push_back(word);
    text.remove_prefix(std::min(text.size(), word.size() + 1));
  }
  return found;
}

std::optional<LatencyName> latency_name(std::string_view name) {
  const std::size_t start = modifiers_start(name);
  if (name.find('R', start) == std::string_view::npos) return std::nullopt;
  const std::vector<std::string_view> parts = event_name_words(name.substr(0, start));
  if (parts.size() == 1) return LatencyName{.event = std::string(parts[0])};
  if (parts.size() == 2) return LatencyName{std::string(parts[1]), std::string(parts[0])};
  // Further terms make it another event, whose latency no file gives.
  return LatencyName{.event = std::string(name.substr(0, start))};
}

bool is_tool_event_name(std::string_view name) { return tool_event(to_lower(name)).has_value(); }

std::string with_event_modifiers(std::string name, std::string_view modifiers) {
  if (modifiers.empty() || is_tool_event_name(name)) return name;
  const std::size_t start = modifiers_start(name);
  if (start == name.size() && !name.ends_with('/')) name += ':';
  for (const char letter : modifiers) {
    // perf refuses a modifier that is given twice, but for the levels of precision.
    if (letter == 'p' || name.find(letter, start) == std::string::npos) name += letter;
  }
  return name;
}

}  // namespace perfrig
