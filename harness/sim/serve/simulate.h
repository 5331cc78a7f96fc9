// The work of `perfrig simulate`: one command on one machine, as a user names them.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/results.h"

namespace perfrig::harness {

inline constexpr const char* kSimulatedSubject = "command";

struct SimulateRequest {
  std::vector<std::string> command;
  // A built-in machine or a snapshot. Without one it is a plain machine of `cpus` cores.
  std::optional<std::string> machine;
  int cpus = 8;
  // As parse_rate() and parse_fault() take them.
  std::vector<std::string> rates;
  std::vector<std::string> faults;
  // Where the trace is written.
  std::optional<std::string> trace;
  std::chrono::duration<double> limit = std::chrono::minutes(10);
};

struct Simulated {
  // The command's, or 128 + the signal that ended it.
  int status = 0;
  Results results;
  // What the user must be told at once. They are among the notes too.
  std::vector<std::string> warnings;
};

// The command has this process's streams. Throws InputError and Unavailable.
Simulated simulate(const SimulateRequest& request);

// A line for each built-in machine.
std::string list_machines();

}  // namespace perfrig::harness
