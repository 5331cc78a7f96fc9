// The stopping rule: adds pairs of runs, each in random order, until every gate is decided or the
// budget is spent.
#pragma once

#include <chrono>
#include <cstdint>

#include "harness/compare/programs/runner.h"
#include "harness/compare/programs/verdicts.h"

namespace perfrig::harness {

// Even the shortest commands stop here, which bounds the run file's size.
inline constexpr std::size_t kMostCommandPairs = 20'000;
// The same for the pairs of all reported figures together.
inline constexpr std::size_t kMostFigurePairs = 500'000;

// No pair is started that would overrun `budget`, except the first and those that the rules fix.
CommandSamples sample_commands(CommandRunner& runner, CommandJudge& judge,
                               std::chrono::nanoseconds budget, std::uint64_t seed);

}  // namespace perfrig::harness
