// What --generate, --seed and --cases ask for: cases beyond the default set, or only some.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace perfrig::harness::generated {

struct CaseOptions {
  static constexpr std::size_t kMost = 100'000;

  std::size_t count = 0;
  std::uint64_t seed = 1;
  // If there are any, only the cases of these numbers run. The first is 1.
  std::vector<std::size_t> only;
};

}  // namespace perfrig::harness::generated
