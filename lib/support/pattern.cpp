#include "perfrig/support/pattern.h"

#include <regex.h>

#include <algorithm>
#include <string>

#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace {

bool is_cheap_pattern(std::string_view pattern) {
  constexpr std::size_t kLongest = 512;
  constexpr std::size_t kLongestExpanded = 4096;
  std::size_t size = pattern.size();
  if (size > kLongest) return false;
  for (std::size_t at = 0; at < pattern.size() && size <= kLongestExpanded; ++at) {
    const std::string_view rest = pattern.substr(at + 1);
    if (pattern[at] == '\\' && parse_number<int>(rest.substr(0, 1))) return false;
    // The C library writes x+ out as xx*.
    if (pattern[at] == '+') size *= 2;
    if (pattern[at] != '{') continue;
    std::size_t most = 1;
    for (const std::string_view bound : split(rest.substr(0, rest.find('}')), ',')) {
      most = std::max<std::size_t>(most, parse_number<std::uint32_t>(bound).value_or(1));
    }
    size *= most + 1;
  }
  return size <= kLongestExpanded;
}

}  // namespace

bool matches_whole(std::string_view pattern, std::string_view text) {
  const std::string wanted = to_lower(pattern);
  const std::string lower = to_lower(text);
  const auto refuse = [&](const char* cause) {
    throw InputError("the regular expression '" + std::string(pattern.substr(0, 80)) + "' " +
                     cause);
  };
  if (wanted.find_first_of("\\^$.[|()*+?{") == std::string::npos) return wanted == lower;
  if (!is_cheap_pattern(wanted)) refuse("is too long, repeats too much or refers back");
  regex_t compiled;
  if (::regcomp(&compiled, wanted.c_str(), REG_EXTENDED) != 0) refuse("is malformed");
  regmatch_t match{};
  const bool found = ::regexec(&compiled, lower.c_str(), 1, &match, 0) == 0;
  ::regfree(&compiled);
  return found && match.rm_so == 0 && static_cast<std::size_t>(match.rm_eo) == lower.size();
}

}  // namespace perfrig
