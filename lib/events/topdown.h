// Intel's codes for `slots` and for the topdown events that are fractions of it.
#pragma once

#include <cstdint>

namespace perfrig {

inline constexpr std::uint64_t kTopdownSlots = 0x0400;
inline constexpr std::uint64_t kTopdownFractions = 0x8000;
// The bits that tell the eight fractions apart.
inline constexpr std::uint64_t kTopdownFractionIndex = 0x0700;

}  // namespace perfrig
