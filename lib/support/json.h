// Parses the JSON that users bring, within limits that keep any file under a second and 1 GiB.
#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace perfrig {

inline constexpr std::size_t kDeepestJson = 32;
inline constexpr std::size_t kMostJsonValues = 3'000'000;

// Throws InputError, naming `origin` and the place, for text that is not JSON or is past a limit.
nlohmann::json parse_json(std::string_view text, const std::string& origin);

}  // namespace perfrig
