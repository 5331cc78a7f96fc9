// Which way is better for a figure, as a person would tell from its unit or its name.
#pragma once

#include <optional>
#include <string_view>

#include "harness/results/tracked_series.h"

namespace perfrig::harness {

// The unit decides where it can; else the name, by its last word that tells. Nothing if neither
// does.
std::optional<Better> likely_better(std::string_view name, std::string_view unit);

}  // namespace perfrig::harness
