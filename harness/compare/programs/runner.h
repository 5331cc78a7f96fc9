// Runs one of two commands and measures it. The tests put a model of noise behind the same
// interface, to hold the stopping rule to its error rate.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <set>

#include "harness/compare/programs/command_line.h"
#include "harness/compare/programs/samples.h"

namespace perfrig::harness {

class CommandRunner {
 public:
  virtual ~CommandRunner() = default;

  // Both throw Error if the command fails: its early end is no speed-up.
  virtual TimedRun time(CommandSide side) = 0;
  // Throws Unavailable if it cannot be traced here, or within `limit`.
  virtual TracedRun trace(CommandSide side, std::chrono::nanoseconds limit) = 0;

  // The machine's IPIs while this process sleeps.
  virtual std::optional<double> idle_ipis(std::chrono::nanoseconds window) = 0;
  virtual std::chrono::nanoseconds now() = 0;
};

// What is made of a command's end.
struct CommandEnding {
  // Exit statuses that are no failure, besides 0.
  std::set<int> allowed_statuses;
  // May be empty, unless figures are needed.
  FigureReader read_figures;
  // Every run must print some.
  bool needs_figures = false;
};

// Runs them on this machine, with empty input. They start with `cpus` as their affinity.
// An untraced run that outlasts `limit` is killed, and has failed.
std::unique_ptr<CommandRunner> host_command_runner(const BeforeAfter<CommandLine>& lines,
                                                   const CpuMap& cpus,
                                                   std::chrono::milliseconds limit,
                                                   const CommandEnding& ending = {});

}  // namespace perfrig::harness
