// The tags of a Key's variant, which is a comma-separated list of them.
#pragma once

#include <string>
#include <string_view>

namespace perfrig::harness {

// The second side of an A/A pair.
inline constexpr std::string_view kControlTag = "control";
// A strategy that merges events, run without merging.
inline constexpr std::string_view kUnmergedTag = "unmerged";
inline constexpr std::string_view kOpenedEnabledTag = "opened-enabled";
inline constexpr std::string_view kBreakEvenTag = "break-even";
// A time from an emulated guest, which is never judged.
inline constexpr std::string_view kEmulatedTag = "emulated";

bool has_tag(std::string_view variant, std::string_view tag);
// `tags` may be several, or none.
std::string with_tag(std::string_view variant, std::string_view tags);
std::string without_tag(std::string_view variant, std::string_view tag);

}  // namespace perfrig::harness
