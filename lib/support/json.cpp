#include "perfrig/support/json.h"

#include <cstring>
#include <nlohmann/json.hpp>
#include <vector>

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

class JsonSkimmer {
 public:
  explicit JsonSkimmer(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

  // Where the next token starts.
  const char* next() {
    while (at_ < end_ && (*at_ == ' ' || *at_ == '\n' || *at_ == '\t' || *at_ == '\r')) ++at_;
    return at_;
  }

  bool at_end() { return next() == end_; }

  bool take(char mark) {
    const bool found = !at_end() && *at_ == mark;
    if (found) ++at_;
    return found;
  }

  bool object(std::vector<JsonMember>& members) {
    members.clear();
    if (!take('{')) return false;
    if (take('}')) return true;
    do {
      JsonMember& member = members.emplace_back();
      if (!take('"') || !rest_of_string(member.key) || !take(':')) return false;
      member.quoted = take('"');
      if (!(member.quoted ? rest_of_string(member.value) : word(member.value))) return false;
    } while (take(','));
    return take('}');
  }

 private:
  bool rest_of_string(std::string_view& text) {
    for (const char* start = at_;;) {
      const void* found = std::memchr(at_, '"', static_cast<std::size_t>(end_ - at_));
      if (found == nullptr) return false;
      const char* quote = static_cast<const char*>(found);
      at_ = quote + 1;
      const char* escapes = quote;
      while (escapes > start && escapes[-1] == '\\') --escapes;
      text = {start, quote};
      if ((quote - escapes) % 2 == 0) return true;
    }
  }

  bool word(std::string_view& text) {
    const std::string_view rest(at_, end_);
    text = rest.substr(0, rest.find_first_of(",}{][\" \t\r\n"));
    at_ += text.size();
    return !text.empty();
  }

  const char* at_;
  const char* end_;
};

}  // namespace

bool skim_json_objects(
    std::string_view text,
    const std::function<bool(std::string_view object, std::span<const JsonMember>)>& take) {
  JsonSkimmer skimmer(text);
  if (!skimmer.take('[')) return false;
  if (skimmer.take(']')) return skimmer.at_end();
  std::vector<JsonMember> members;
  do {
    const char* start = skimmer.next();
    if (!skimmer.object(members) || !take({start, skimmer.next()}, members)) return false;
  } while (skimmer.take(','));
  return skimmer.take(']') && skimmer.at_end();
}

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
