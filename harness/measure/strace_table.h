// Reads the table that `strace -c` prints.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "harness/measure/strace_log.h"

namespace perfrig::harness {

struct StraceRow {
  std::uint64_t calls = 0;
  std::uint64_t errors = 0;
};

// By the call's name. The times are left out: a traced run's say little.
using StraceTable = std::map<std::string, StraceRow>;

// Takes the layouts of old and new versions, columns chosen with -U, and text around the table.
// The tables of 32-bit and 64-bit calls are added up. Throws InputError if there is no table, or
// its rows do not add up to its total.
StraceTable parse_strace_table(std::string_view text);

SyscallCounts count_calls(const StraceTable& table);

}  // namespace perfrig::harness
