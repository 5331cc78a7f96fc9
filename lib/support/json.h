// Parses the JSON that users bring, within limits that keep any file under a second and 1 GiB.
#pragma once

#include <cstddef>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <string_view>

namespace perfrig {

inline constexpr std::size_t kDeepestJson = 32;
inline constexpr std::size_t kMostJsonValues = 3'000'000;

// Throws InputError, naming `origin` and the place, for text that is not JSON or is past a limit.
nlohmann::json parse_json(std::string_view text, const std::string& origin);

// As it is written: a string is without its quotes, but keeps its escapes.
struct JsonMember {
  std::string_view key;
  std::string_view value;
  bool quoted = false;
};

// Hands each object of an array to `take`, with its text, many times faster than parsing would. It
// checks the punctuation alone. Gives false, perhaps after some objects, if `take` does or the text
// is not an array of objects that hold no arrays and objects.
bool skim_json_objects(
    std::string_view text,
    const std::function<bool(std::string_view object, std::span<const JsonMember>)>& take);

}  // namespace perfrig
