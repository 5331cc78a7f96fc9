// Draws a machine as nested boxes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "harness/results/machine_summary.h"

namespace perfrig::harness {

// The markup of a Figure, in which each unit lies inside the smallest that has all of its CPUs.
// Nothing if there is no unit to draw, or too many for a page.
std::optional<std::string> draw_machine(const MachineSummary& machine);

// "32 KiB", "1.25 MiB".
std::string format_cache_size(std::uint64_t bytes);

}  // namespace perfrig::harness
