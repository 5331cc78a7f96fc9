// Joins `compare --reported` to the importers of `track add`.
#pragma once

#include <string>
#include <vector>

#include "harness/compare/programs/reported.h"
#include "harness/track/import.h"

namespace perfrig::harness {

// A value of --better. Throws InputError.
BetterRule parse_better_rule(const std::string& text);

// It gives times in nanoseconds, and any other figure in the unit that it first had. It refuses a
// rule that matches no figure of the first text.
FigureReader figure_reader(const std::vector<std::string>& better);

}  // namespace perfrig::harness
