// What all fuzz targets share. A target may refuse its input with an InputError; anything else that
// it throws is a finding, and so is a result that breaks one of its rules. Each says whether the
// input was taken.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::fuzz {

inline void require(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(rule);
}

template <typename Action>
bool is_taken(std::string_view text, Action action) {
  try {
    action();
    return true;
  } catch (const ParseError& error) {
    require(error.offset() <= text.size(), "a mistake is inside the text");
  } catch (const InputError& error) {
    require(*error.what() != '\0', "a refusal has a message");
  }
  return false;
}

// Binary input as text: each word is 64 bits in hexadecimal, or else its own first eight bytes.
inline std::vector<std::uint64_t> numbers_in(std::string_view text) {
  std::vector<std::uint64_t> numbers;
  for (const std::string_view word : words(text)) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, word.data(), std::min(word.size(), sizeof bytes));
    numbers.push_back(parse_number<std::uint64_t>(word, 16).value_or(bytes));
  }
  return numbers;
}

}  // namespace perfrig::harness::fuzz
