// The opening comments of a user's check. docs/checking-perf.md describes them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfrig::harness::conformance {

struct ScriptHeader {
  std::string answer = "It exits with 0";
  // What stands between their commas.
  std::vector<std::string> needs;
  std::optional<std::string> machine;
  // On comments that look like these, and have no effect.
  std::vector<std::string> notes;
};

// Throws InputError, naming `origin`, for a script that cannot run as it was saved, or that could
// never fail.
ScriptHeader parse_script_header(std::string_view text, const std::string& origin);

}  // namespace perfrig::harness::conformance
