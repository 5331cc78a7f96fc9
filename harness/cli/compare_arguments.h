// What the command line of `compare` asked for.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "harness/cli/compare_commands.h"
#include "harness/cli/outputs.h"
#include "harness/guest/choice.h"
#include "harness/measure/strategies/on_host.h"
#include "harness/measure/strategies/sweep.h"

namespace perfrig::harness {

struct CompareArguments {
  // As given to --on.
  std::vector<std::string> sources;
  CommandOptions commands;
  Sweep sweep;
  HostRounds rounds;
  std::optional<std::uint64_t> seed;
  // In percent.
  std::optional<double> threshold;
  std::optional<std::string> machine;
  std::optional<std::string> baseline;
  bool strace = false;
  bool break_even = false;
  std::optional<int> untimed;
  GuestChoice guests;
  // The programs and files that --before and --after need in a guest, and do not name.
  GuestJob guest_extras;
  Outputs outputs;

  bool names(const std::string& source) const { return std::ranges::count(sources, source) > 0; }
};

// Each gives the exit status.
int run_command_comparison(const CompareArguments& arguments);
int run_strategy_comparison(const CompareArguments& arguments);

}  // namespace perfrig::harness
