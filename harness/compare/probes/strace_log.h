// Reads the calls in the log of `strace -f -o`, and puts them together again where another thread
// cut in. Other lines, such as signals, exits and strace's own remarks, are passed over.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfrig::harness {

struct TracedCall {
  // The thread's id.
  pid_t pid = 0;
  std::string name;
  // As strace spells them, split at the outermost commas.
  std::vector<std::string> arguments;
  // Absent for "?": the call never returned, or is to be restarted.
  std::optional<std::int64_t> result;
  // Such as "EINVAL"; empty on success.
  std::string error;
  // The log's lines, from 1, on which it was entered and left.
  std::size_t first_line = 0;
  std::size_t last_line = 0;

  bool succeeded() const { return result && error.empty(); }
  bool returned() const { return result || !error.empty(); }
};

struct StraceLog {
  // In the order in which they were entered.
  std::vector<TracedCall> calls;
};

StraceLog parse_strace_log(std::string_view text);

// Calls by name.
using SyscallCounts = std::map<std::string, std::uint64_t>;

// Counts as `strace -c` does, which leaves out calls that never return, such as exit_group.
SyscallCounts count_calls(const StraceLog& log);

// The number that an argument or result starts with: 3 for "3</dev/null>", 16 for "0x10".
std::optional<std::int64_t> strace_number(std::string_view text);

}  // namespace perfrig::harness
