#include "harness/track/json_text.h"

#include <algorithm>

namespace perfrig::harness {
namespace {

// Of the NaN or infinity that `json` starts with, or 0.
std::size_t non_finite_length(std::string_view json) {
  const std::size_t sign = json.starts_with('-') ? 1 : 0;
  json.remove_prefix(sign);
  if (json.starts_with("NaN") || json.starts_with("nan") || json.starts_with("inf"))
    return sign + 3;
  return json.starts_with("Infinity") ? sign + 8 : 0;
}

struct ObjectExtent {
  std::size_t length = 0;
  bool has_field = false;
};

ObjectExtent object_extent(std::string_view text, std::initializer_list<std::string_view> fields) {
  ObjectExtent extent;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '{') ++depth;
    if (text[at] == '}' && --depth == 0) return {at + 1, extent.has_field};
    if (text[at] != '"') continue;
    const std::size_t start = ++at;
    while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2U : 1U;
    if (depth != 1 || at >= text.size() ||
        std::ranges::count(fields, text.substr(start, at - start)) == 0)
      continue;
    const std::size_t next = text.find_first_not_of(" \t\r\n", at + 1);
    extent.has_field = extent.has_field || (next < text.size() && text[next] == ':');
  }
  return {text.size(), extent.has_field};
}

}  // namespace

std::vector<std::string_view> json_objects_with(std::string_view text,
                                                std::initializer_list<std::string_view> fields) {
  std::vector<std::string_view> objects;
  while (!text.empty()) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    const std::size_t inside =
        text.starts_with('{') ? text.find_first_not_of(" \t\r\n", 1) : text.size();
    if (inside < text.size() && text[inside] == '"') {
      const ObjectExtent extent = object_extent(text, fields);
      if (extent.has_field) objects.push_back(text.substr(0, extent.length));
      text.remove_prefix(extent.length);
    } else {
      text.remove_prefix(std::min(text.find('\n'), text.size()));
    }
  }
  return objects;
}

std::string with_null_for_non_finite(std::string_view json) {
  std::string repaired;
  repaired.reserve(json.size());
  std::size_t copied = 0;
  bool quoted = false;
  bool value_next = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (c == '"') quoted = !quoted;
    if (quoted && c == '\\') ++at;
    if (quoted || c <= ' ') continue;
    if (const std::size_t length = value_next ? non_finite_length(json.substr(at)) : 0) {
      repaired.append(json, copied, at - copied).append("null");
      copied = at + length;
    }
    value_next = c == ':';
  }
  repaired.append(json, copied);
  return repaired;
}

}  // namespace perfrig::harness
