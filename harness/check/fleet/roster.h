// Which machine each file stands for.
#pragma once

#include <string>
#include <vector>

#include "harness/results/fleet.h"

namespace perfrig::harness {

// A machine for each distinct path, named as its file is. Where names clash, the paths stand in.
std::vector<FleetMember> members_of_snapshots(const std::vector<std::string>& paths);

struct Roster {
  std::vector<FleetMember> given;
  // Expected, and without a file.
  std::vector<FleetMember> missing;
};

// The machine of NAME.json or NAME/run.json is NAME. For a NAME that is `expected`, so is that of
// NAME.ANY.json and NAME/ANY.json.
Roster roster_of_run_files(const std::vector<std::string>& paths,
                           const std::vector<std::string>& expected);

// The distinct names between commas or white space. Throws InputError if there are none, or for a
// range in brackets.
std::vector<std::string> expected_names(const std::vector<std::string>& lists);

}  // namespace perfrig::harness
