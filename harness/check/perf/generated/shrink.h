// Makes a failing case as small as it can be and still fail.
#pragma once

#include <functional>
#include <vector>

#include "harness/check/perf/generated/recipes.h"

namespace perfrig::harness::generated {

// Starts from the plainest of `failing`, which is not empty. It makes each feature plain in turn,
// tries the smaller machines, and then each event alone. `fails` runs one case, some ten times.
Recipe shrink(const std::vector<Recipe>& failing, const Build& build,
              const std::function<bool(const Recipe&)>& fails);

// The one with the fewest special features and, of those, the smallest machine.
const Recipe& plainest_of(const std::vector<Recipe>& recipes);

}  // namespace perfrig::harness::generated
