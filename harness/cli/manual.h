// --help, the manual page and bash's completion, all drawn from the commands as they are declared.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace perfrig::harness {

// Shows options as the manual does, without CLI11's lists of those that each needs or excludes.
// Commands that are added later inherit it.
void use_plain_help(CLI::App& app);

std::string manual_page(const CLI::App& app);
std::string bash_completion(const CLI::App& app);

}  // namespace perfrig::harness
