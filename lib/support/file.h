// Reads whole files, within a stated size.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace perfrig {

inline constexpr std::size_t kMebibyte = std::size_t{1} << 20;

// The file's bytes. Throws InputError, naming the path, if it is unreadable or past `limit` bytes.
std::string read_file(const std::string& path, std::size_t limit);

// The same for a file that may well be absent or unreadable, as those of /proc and /sys are.
std::optional<std::string> try_read_file(const std::string& path, std::size_t limit = kMebibyte);

}  // namespace perfrig
