// Reads the calls in the table that `strace -c` prints. A traced run's times say little.
#pragma once

#include <string_view>

#include "harness/compare/probes/strace_log.h"

namespace perfrig::harness {

// Takes the layouts of old and new versions, columns chosen with -U, and text around the table.
// The tables of 32-bit and 64-bit calls are added up. Throws InputError if there is no table, or
// its rows do not add up to its total.
SyscallCounts parse_strace_table(std::string_view text);

}  // namespace perfrig::harness
