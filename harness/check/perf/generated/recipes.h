// Chooses the cases: a fixed set in which any two features meet, and seeded ones beyond it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "harness/check/perf/generated/features.h"

namespace perfrig::harness::generated {

// All that decides a case.
struct Recipe {
  Features features;
  // Picks what the features leave open: which events, terms and CPUs.
  std::uint64_t seed = 0;
  // Keeps just this one of the case's own events or metrics.
  std::optional<std::size_t> only;

  friend auto operator<=>(const Recipe&, const Recipe&) = default;
};

// Any two features of the build that some case can have together are together in one of these.
// The first is the plainest of all.
std::vector<Recipe> default_recipes(const Build& build);

// A larger count starts with the same recipes.
std::vector<Recipe> seeded_recipes(const Build& build, std::size_t count, std::uint64_t seed);

}  // namespace perfrig::harness::generated
