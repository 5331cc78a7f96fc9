// Reads what `strace -f` writes: calls, put together again where another thread cut in, signals
// and exits. Lines that are none of these, such as strace's own remarks, are passed over.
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
  // The thread's id; 0 if the log gives none.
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
};

struct TracedSignal {
  pid_t pid = 0;
  std::string name;
};

struct TracedExit {
  pid_t pid = 0;
  // Absent if `signal` killed it.
  std::optional<int> status;
  std::string signal;
};

struct StraceLog {
  // In the order in which they were entered.
  std::vector<TracedCall> calls;
  std::vector<TracedSignal> signals;
  std::vector<TracedExit> exits;
};

StraceLog parse_strace_log(std::string_view text);

// Calls by name.
using SyscallCounts = std::map<std::string, std::uint64_t>;

// Counts as `strace -c` does, which leaves out calls that never return, such as exit_group.
SyscallCounts count_calls(const StraceLog& log);

// The value of `name` in an argument such as "{type=PERF_TYPE_SOFTWARE, size=0x80, ...}".
std::optional<std::string> strace_field(std::string_view structure, std::string_view name);

// The number that an argument or result starts with: 3 for "3</dev/null>", 16 for "0x10".
std::optional<std::int64_t> strace_number(std::string_view text);

}  // namespace perfrig::harness
