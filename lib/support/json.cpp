#include "perfrig/support/json.h"

#include <nlohmann/json.hpp>

#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

// Before any memory is spent: a parsed value takes forty times the room of "[],".
void require_json_limits(std::string_view text, const std::string& origin) {
  std::size_t depth = 0;
  std::size_t values = 0;
  bool quoted = false;
  for (const char *at = text.data(), *end = at + text.size(); at < end; ++at) {
    if (*at == '"') quoted = !quoted;
    if (quoted) {
      if (*at == '\\' && at + 1 < end) ++at;
      continue;
    }
    const bool opens = *at == '[' || *at == '{';
    if (opens && ++depth > kDeepestJson) {
      throw InputError(origin + ": nested deeper than the limit of " +
                       std::to_string(kDeepestJson) + " levels");
    }
    if ((opens || *at == ',') && ++values > kMostJsonValues) {
      throw InputError(origin + ": holds more than the limit of " +
                       std::to_string(kMostJsonValues) + " values");
    }
    if ((*at == ']' || *at == '}') && depth > 0) --depth;
  }
}

}  // namespace

nlohmann::json parse_json(std::string_view text, const std::string& origin) {
  if (trim(text).empty()) throw InputError(origin + ": the file is empty");
  require_json_limits(text, origin);
  try {
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    // Leave out the library's own code for the error, and its echo of a token of any length.
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find("] ") + 2);
    throw InputError(origin + ": not JSON in UTF-8: " +
                     std::string(cause.substr(0, cause.find("; last read")).substr(0, 240)));
  }
}

}  // namespace perfrig
