// A loop whose number of instructions is known.
#pragma once

#include <cstdint>
#include <optional>

namespace perfrig::harness::machine_checks {

#if defined(__x86_64__) || defined(__aarch64__)
inline constexpr std::optional<std::uint64_t> kInstructionsPerTurn = 2;
#else
inline constexpr std::optional<std::uint64_t> kInstructionsPerTurn;
#endif

// `turns` must not be 0.
inline void run_counted_loop(std::uint64_t turns) {
#if defined(__x86_64__)
  asm volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#elif defined(__aarch64__)
  asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#else
  while (--turns > 0) asm volatile("" : "+r"(turns));
#endif
}

}  // namespace perfrig::harness::machine_checks
