#include "perfrig/counting/readings.h"

#include <limits>

namespace perfrig {

std::optional<std::uint64_t> scaled(const Reading& reading) {
  if (reading.running == 0) return std::nullopt;
  if (reading.running >= reading.enabled) return reading.value;
  const __uint128_t exact =
      (__uint128_t{reading.value} * reading.enabled + reading.running / 2) / reading.running;
  constexpr std::uint64_t kLargest = std::numeric_limits<std::uint64_t>::max();
  return exact > kLargest ? kLargest : static_cast<std::uint64_t>(exact);
}

}  // namespace perfrig
