// Small operations on ASCII text. None depends on the locale.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfrig {

// Without leading and trailing white space and NULs.
std::string_view trim(std::string_view text);

// UTF-8's, which some editors put first in a file.
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

std::string to_lower(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
inline bool contains(std::string_view text, char letter) {
  return text.find(letter) != std::string_view::npos;
}

// Every field, empty ones too. The views point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);

// The runs of characters between white space. The views point into `text`.
std::vector<std::string_view> words(std::string_view text);

std::string join(const std::vector<std::string>& items, std::string_view separator);

// The number that is the whole of `text`, if it fits `Number`. An integer may be given a base.
template <typename Number, typename... Base>
std::optional<Number> parse_number(std::string_view text, Base... base) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base...);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

// A decimal number, or a hexadecimal one after "0x" or "0X".
std::optional<std::uint64_t> parse_decimal_or_hex(std::string_view text);

// "; did you mean 'X'?" for the known name nearest to `name`, or "" when none is near.
std::string suggest(std::string_view name, const std::vector<std::string>& known);

}  // namespace perfrig
