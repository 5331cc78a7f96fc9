// Splits a command as a POSIX shell would, for running it without one. Quotes, backslashes and
// comments work; nothing is expanded, and an operator such as | is a word like any other.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "perfrig/cpumap/cpu_map.h"

namespace perfrig::harness {

struct CommandLine {
  // The NAME=VALUE words that precede the program.
  std::vector<std::string> assignments;
  // The program and its arguments; never empty.
  std::vector<std::string> words;
  // The first unquoted character that a shell would have acted on, such as '|' or '$'.
  std::optional<char> shell_syntax;
};

// Throws ParseError for an open quote, or if there is no program.
CommandLine parse_command_line(std::string_view text);

// With each "{cpus}" replaced by the list.
CommandLine with_cpu_list(CommandLine line, const CpuMap& cpus);

// A shell looks for the program in the PATH that the command assigns; exec and strace would look
// in ours, and so run the same program on both sides. Throws InputError if it is not there.
CommandLine found_in_assigned_path(CommandLine line);

}  // namespace perfrig::harness
