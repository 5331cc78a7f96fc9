// A scratch folder in which `perfrig track` runs with its default paths.
#pragma once

#include <string>
#include <vector>

#include "harness/system/files.h"
#include "perfrig/support/file.h"
#include "suites/support/night_replay.h"
#include "suites/support/runs.h"
#include "suites/support/support.h"

namespace perfrig::harness {

class Track : public ::testing::Test {
 protected:
  Finished track(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {perfrig_program(), "track"});
    return run_command({.arguments = arguments, .directory = folder.path(), .limit = kLimit});
  }

  // A shell script, to which the program is $0.
  Finished shell(const std::string& script) const {
    return run_command({.arguments = {"bash", "-c", script, perfrig_program()},
                        .directory = folder.path(),
                        .limit = kLimit});
  }

  void write_nights(const std::string& file, const std::string& rows) const {
    write_file(folder / file, "date,series,value,commit\n" + rows);
  }

  void add_nights(const std::string& rows) const {
    write_nights("nights.csv", rows);
    const Finished added = track({"add", "nights.csv"});
    ASSERT_EQ(added.status, 0) << added.err;
  }

  std::string content(const std::string& file) const {
    return read_file(folder / file, 64 * kMebibyte);
  }

  static constexpr std::chrono::seconds kLimit{200};
  ScratchFolder folder;
};

}  // namespace perfrig::harness
