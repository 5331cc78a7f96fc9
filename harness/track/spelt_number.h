// Numbers as spreadsheets write them, with either decimal mark and with digits in groups.
#pragma once

#include <optional>
#include <string_view>

namespace perfrig::harness {

// Reads "1,234.5", "1 234,5", "+1e3" and so on. The other mark, a space or an apostrophe may set
// off thousands, and nothing else. Gives nothing for any other text, or past a double's range.
std::optional<double> parse_spelt_number(std::string_view text, char decimal_mark);

}  // namespace perfrig::harness
