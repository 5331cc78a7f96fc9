// The run file's content: a command's results, and when and where it ran.
#pragma once

#include <cstdint>
#include <string>

#include "harness/results/results.h"

namespace perfrig::harness {

struct Context {
  // UTC, as 2026-03-04T02:00:00Z.
  std::string date;
  std::string commit;
  std::string kernel;
  // The kind of machine: CPU model, counts and hypervisor. Never a host name or a clock speed.
  std::string machine_key;
  std::uint64_t seed = 0;
  // The command that made the run, such as "compare" or "machine verify".
  std::string command;
};

struct Run : Results {
  Context context;
};

}  // namespace perfrig::harness
