// Compares two commands on this machine, at each CPU count and load, and adds the rows to a run.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "harness/measure/commands/verdicts.h"
#include "harness/results/run.h"

namespace perfrig::harness {

struct CommandComparison {
  // As typed.
  BeforeAfter<std::string> commands;
  // The commands are confined to that many of the CPUs that this process may use. By default, all.
  std::vector<int> cpu_counts;
  // "idle", or "busy" for a spinner on each of those CPUs but the first.
  std::vector<std::string> loads = {"idle"};
  // Its error rate and the budget are for all counts and loads together.
  CommandRules rules;
  std::chrono::duration<double> budget = std::chrono::seconds(30);
  std::uint64_t seed = 1;
};

// Throws InputError if a command cannot be read or started, Unavailable if the CPUs are too few,
// and Error if a command fails.
void compare_commands(const CommandComparison& comparison, Run& run);

}  // namespace perfrig::harness
