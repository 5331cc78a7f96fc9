// The regular expressions by which perf's files name processors and PMUs.
#pragma once

#include <string_view>

namespace perfrig {

// Whether the POSIX extended expression matches all of `text`, in any letter case. Throws
// InputError for one that is malformed, or that could take long: one with a back-reference, over
// 512 bytes, or over 4,096 once its counted repeats are multiplied out.
bool matches_whole(std::string_view pattern, std::string_view text);

}  // namespace perfrig
