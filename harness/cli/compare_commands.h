// The options of `compare` that concern --before and --after alone.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>
#include <vector>

namespace perfrig::harness {

struct CommandOptions {
  std::optional<std::string> before;
  std::optional<std::string> after;
  double budget_seconds = 30;
  bool budget_given = false;
  std::vector<std::string> gates;
};

// Returns --before, so that the caller can exclude the options that make no sense with it.
CLI::Option* add_command_options(CLI::App& compare, CommandOptions& options);

}  // namespace perfrig::harness
