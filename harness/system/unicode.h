// Users' text, which may hold any bytes, as UTF-8 that is safe to show.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace perfrig::harness {

bool is_utf8(std::string_view text);

// Valid UTF-8 in which control characters, but for newline and tab, are spelt out as "\x1b", and
// U+FFFD stands for each byte that is not UTF-8.
std::string printable(std::string_view text);
// The same, with a space for each newline and tab.
std::string printable_line(std::string_view text);

// Text from a user's file as a message shows it: in quotes, and cut short if it is long.
std::string quote_input(std::string_view text);

// The columns that a printable line takes on a terminal.
std::size_t display_width(std::string_view line);

}  // namespace perfrig::harness
