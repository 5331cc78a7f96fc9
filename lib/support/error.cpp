#include "perfrig/support/error.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace perfrig {
namespace {

std::string excerpt_with_caret(std::string_view text, std::size_t offset) {
  constexpr std::size_t kReach = 60;
  offset = std::min(offset, text.size());
  const std::size_t from = offset > kReach ? offset - kReach : 0;
  std::string line(text.substr(from, offset - from + kReach));
  std::replace_if(
      line.begin(), line.end(), [](unsigned char c) { return c < ' '; }, ' ');
  const std::string lead = from > 0 ? "  ..." : "  ";
  return lead + line + (offset + kReach < text.size() ? "...\n" : "\n") +
         std::string(lead.size() + offset - from, ' ') + "^";
}

}  // namespace

ParseError::ParseError(std::string_view subject, std::string_view text, std::size_t offset,
                       std::string_view cause)
    : InputError(std::string(subject) + ", position " + std::to_string(offset + 1) + ": " +
                 std::string(cause) + "\n" + excerpt_with_caret(text, offset)),
      offset_(offset) {}

std::string with_errno(std::string_view action, int code) {
  return std::string(action) + ": " + std::generic_category().message(code);
}

void throw_errno(std::string_view action) {
  const int code = errno;
  throw Error(with_errno(action, code), code);
}

}  // namespace perfrig
