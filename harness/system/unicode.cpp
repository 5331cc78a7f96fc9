#include "harness/system/unicode.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>

namespace perfrig::harness {
namespace {

// Calls visit(code point, its bytes); the code point is negative for a byte that is not UTF-8.
void for_each_character(std::string_view text, auto visit) {
  while (!text.empty()) {
    utf8proc_int32_t code = -1;
    const auto got = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                      std::ssize(text), &code);
    const std::size_t length = got > 0 ? static_cast<std::size_t>(got) : 1;
    visit(code, text.substr(0, length));
    text.remove_prefix(length);
  }
}

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

}  // namespace

bool is_utf8(std::string_view text) {
  if (is_plain_ascii(text)) return true;
  bool valid = true;
  for_each_character(text, [&](int code, std::string_view /*bytes*/) { valid &= code >= 0; });
  return valid;
}

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string shown;
  for_each_character(text, [&](int code, std::string_view bytes) {
    // XML forbids U+FFFE and U+FFFF.
    if (code < 0 || code == 0xfffe || code == 0xffff) {
      shown += "\ufffd";
    } else if (utf8proc_category(code) != UTF8PROC_CATEGORY_CC || code == '\n' || code == '\t') {
      shown += bytes;
    } else if (!std::string_view(bytes.begin(), text.end()).starts_with("\r\n")) {
      shown += fmt::format("\\x{:02x}", code);
    }
  });
  return shown;
}

std::string printable_line(std::string_view text) {
  std::string line = printable(text);
  std::ranges::replace_if(
      line, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  return line;
}

std::string quote_input(std::string_view text) {
  constexpr std::size_t kLongestShown = 80;
  return "'" + printable_line(text.substr(0, kLongestShown)) +
         (text.size() > kLongestShown ? "...'" : "'");
}

std::size_t display_width(std::string_view line) {
  int columns = 0;
  for_each_character(line, [&](int code, std::string_view /*bytes*/) {
    columns += code < 0 ? 1 : utf8proc_charwidth(code);
  });
  return static_cast<std::size_t>(columns);
}

}  // namespace perfrig::harness
