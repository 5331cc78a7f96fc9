// Compares two commands on this machine, at each CPU count and load.
#pragma once

#include <chrono>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "harness/compare/programs/reported.h"
#include "harness/compare/programs/verdicts.h"
#include "harness/results/results.h"

namespace perfrig::harness {

struct CommandComparison {
  // As typed.
  BeforeAfter<std::string> commands;
  // The commands are confined to that many of the CPUs that this process may use. By default, all.
  std::vector<int> cpu_counts;
  // Busy is a spinner on each of those CPUs but the first.
  std::set<Load> loads = {Load::kIdle};
  // Its error rate and the budget are for all counts and loads together.
  CommandRules rules;
  std::chrono::duration<double> budget = std::chrono::seconds(30);
  std::uint64_t seed = 1;
  // Exit statuses that are no failure, besides 0.
  std::set<int> allowed_statuses;
  // Needed if the rules judge reported figures; otherwise it serves a hint, and may be empty.
  FigureReader read_figures;
  // The rules of direction that it follows, as typed, for perfrig in a guest.
  std::vector<std::string> better;
};

// Throws InputError if a command cannot be read. One that cannot be started or fails, and a count
// of CPUs that this process lacks, leave the rest unfinished.
Results compare_commands(const CommandComparison& comparison);

}  // namespace perfrig::harness
