// What the suites of `perfrig check` share.
#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "harness/check/perf/recordings/topics.h"
#include "harness/results/run_file.h"
#include "harness/system/files.h"
#include "harness/system/mounts.h"
#include "suites/support/runs.h"
#include "suites/support/skips.h"
#include "suites/support/support.h"

namespace perfrig::harness {

// Runs `perfrig check` on scripts of the test's own, and removes what failures leave behind.
class CheckBench {
 public:
  // Writes a shell script, and gives its path.
  std::string script(const std::string& name, const std::string& body) const {
    std::string path = folder / name;
    write_file(path, "#!/bin/sh\n" + body + "\n");
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return path;
  }

  // A real perf, with the defect that the check `defect` guards against.
  std::string planted(const std::string& defect, const std::string& perf = "perf") const {
    return script(
        defect,
        "exec " +
            shell_words({"env", "DEFECT=" + defect, "REAL_PERF=" + find_program(perf).value(),
                         "PERFRIG=" + perfrig_program(), source_path("fixtures/perf/planted")}) +
            " \"$@\"");
  }

  Finished check(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"check", "--keep", kept()});
    return run_perfrig(arguments);
  }

  Run run(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--json", "-"});
    return run_of(check(arguments));
  }

  // Runs a failure's reproducer as its recipient would.
  Finished reproduce(const Check& check) const {
    return run_command({.arguments = {"sh", "-c", check.reproduce},
                        .environment = {{"TMPDIR", folder.path()}, {"PERF", std::nullopt}},
                        .before_exec = keep_mounts_private});
  }

  std::string kept() const { return folder / "kept"; }

  ScratchFolder folder;
};

// Each check that was skipped, and is not so in the baseline too, skips the test or fails it.
inline void account_for_skips(const Run& run) {
  for (const Check& check : run.checks) {
    if (check.result == Result::kSkip && check.baseline != Result::kSkip) {
      skip_or_fail(check.name + ": " + check.detail);
    }
  }
}

inline bool is_of_recordings(const std::string& name) {
  return std::ranges::count(conformance::recordings::all_checks(), name,
                            &conformance::PerfCheck::name) > 0;
}

// The results' names, by check.
inline std::map<std::string, std::string> results_of(const Run& run) {
  std::map<std::string, std::string> results;
  for (const Check& check : run.checks) results[check.name] = name(check.result);
  return results;
}

}  // namespace perfrig::harness
