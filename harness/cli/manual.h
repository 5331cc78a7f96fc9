// The manual page and bash's completion, both drawn from the commands as they are declared.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace perfrig::harness {

std::string manual_page(const CLI::App& app);
std::string bash_completion(const CLI::App& app);

}  // namespace perfrig::harness
