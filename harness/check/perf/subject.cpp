#include "harness/check/perf/subject.h"

#include <algorithm>
#include <filesystem>

#include "harness/system/process.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {

Subject perf_subject(const std::string& path) {
  const std::optional<std::string> program = find_program(path);
  if (!program) {
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(path, error);
    throw InputError("--perf " + path + ": " +
                     (is_directory(status) ? "is a folder"
                      : exists(status)     ? "is not executable"
                                           : "no such program") +
                     "; give the path of a perf binary, or of a script that runs one");
  }
  return {.program = *program, .name = std::filesystem::path(*program).filename()};
}

Subject self_subject() { return {.program = own_program(), .self = true, .name = "perfrig stat"}; }

void read_version(Subject& subject, const std::string& output) {
  constexpr std::size_t kLongestVersion = 64;
  const auto printable = [](char letter) { return letter > ' ' && letter <= '~'; };
  for (const std::string_view line : split(output, '\n')) {
    const std::vector<std::string_view> parts = words(line);
    if (parts.size() < 3 || parts[0] != "perf" || parts[1] != "version") continue;
    if (parts[2].size() > kLongestVersion || !std::ranges::all_of(parts[2], printable)) continue;
    subject.version = parts[2];
    const std::size_t minor = subject.version.find('.') + 1;
    subject.name =
        "perf " + subject.version.substr(0, subject.version.find_first_not_of("0123456789", minor));
    subject.build_options = output;
    return;
  }
}

bool built_without(const Subject& subject, const std::string& option) {
  return std::ranges::any_of(split(subject.build_options, '\n'), [&](std::string_view line) {
    return trim(line).starts_with(option + ": [ OFF");
  });
}

}  // namespace perfrig::harness::conformance
