// Runs a command under strace, following its children and threads. A traced run's times mean
// nothing.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "harness/system/process.h"

namespace perfrig::harness {

// What `Straced::text` holds.
enum class StraceMode {
  // Every call, for parse_strace_log().
  kLog,
  // The table of `strace -c`, for parse_strace_table().
  kTable,
};

struct Straced {
  // The command's own status and output.
  Finished finished;
  std::string text;
};

// About a million calls.
inline constexpr std::size_t kLargestStraceLog = std::size_t{128} << 20;

// `options` are more of strace's, such as {"-e", "trace=read"}. `command.before_exec` runs before
// strace does. Throws Unavailable if strace is missing or may not trace here, or once its log
// passes kLargestStraceLog; InputError if the command cannot be started; Error if the disk is full.
Straced run_straced(Command command, StraceMode mode, const std::vector<std::string>& options = {});

// Why run_straced() cannot work here, if it cannot. Tries it.
std::optional<std::string> why_no_strace();

}  // namespace perfrig::harness
