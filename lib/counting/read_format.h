// The layout of what read() gives for a counter: what to ask for, and how to take it apart.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <optional>
#include <span>

#include "perfrig/counting/readings.h"

namespace perfrig {

// Value, enabled, running.
inline constexpr std::uint64_t kSingleReadFormat =
    PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
// Count, enabled, running, then a value for each member, in the order in which they were opened.
inline constexpr std::uint64_t kOrderedReadFormat = kSingleReadFormat | PERF_FORMAT_GROUP;
// The same, with each member's id after its value.
inline constexpr std::uint64_t kGroupReadFormat = kOrderedReadFormat | PERF_FORMAT_ID;

inline constexpr std::size_t kReadHeaderWords = 3;
// The kernel opens no group whose read would pass 16 KiB.
inline constexpr std::size_t kLargestReadWords = 2048;

// The member with this id. `expected` is where it stands if the kernel kept the order of opening.
inline std::optional<Reading> find_member(std::span<const std::uint64_t> words, std::uint64_t id,
                                          std::size_t expected) {
  const std::size_t members = (words.size() - kReadHeaderWords) / 2;
  for (std::size_t tried = 0; tried < members; ++tried) {
    const std::size_t at = kReadHeaderWords + 2 * ((expected + tried) % members);
    if (words[at + 1] == id) return Reading{words[at], words[1], words[2]};
  }
  return std::nullopt;
}

// The member at this position of an ordered read. The order says nothing unless the group still has
// all its members.
inline std::optional<Reading> member_at(std::span<const std::uint64_t> words, std::size_t position,
                                        std::size_t members) {
  if (words.size() != kReadHeaderWords + members) return std::nullopt;
  return Reading{words[kReadHeaderWords + position], words[1], words[2]};
}

}  // namespace perfrig
