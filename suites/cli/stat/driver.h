// Runs `perfrig stat` as a process, and reads its CSV.
#pragma once

#include "perfrig/support/text.h"
#include "suites/support/support.h"

namespace perfrig::harness {

// In `script`, `stat` is the program's command.
inline Finished run_stat_script(const std::string& script) {
  return run_command(
      {.arguments = {"bash", "-c", "stat() { \"$0\" stat \"$@\"; }\n" + script, perfrig_program()},
       .limit = test_limit() / 5});
}

// The fields of each line that is not a comment.
inline std::vector<std::vector<std::string>> stat_rows(std::string_view csv) {
  std::vector<std::vector<std::string>> rows;
  for (const std::string_view line : split(csv, '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    const std::vector<std::string_view> fields = split(line, ',');
    rows.emplace_back(fields.begin(), fields.end());
  }
  return rows;
}

inline double stat_number(std::string_view csv, std::size_t row = 0, std::size_t field = 0) {
  return parse_number<double>(stat_rows(csv).at(row).at(field)).value();
}

}  // namespace perfrig::harness

#define SKIP_WITHOUT_COUNTING()                                                             \
  if (const Finished tried = run_perfrig({"stat", "-e", "cs", "true"}); tried.status == 77) \
  GTEST_SKIP() << tried.err
