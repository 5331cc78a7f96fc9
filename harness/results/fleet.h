// Many machines in one run, in groups of those that are alike. The subject of each of the run's
// checks is a machine's name.
#pragma once

#include <string>
#include <vector>

#include "harness/results/capability.h"

namespace perfrig::harness {

struct FleetMember {
  // No other machine of the run has it.
  std::string name;
  // Its snapshot or run file, as it was given.
  std::string file;
  // Why it has no results, or not all.
  std::string problem;
};

struct FleetGroup {
  enum class State { kComplete, kUnfinished, kUnreadable, kMissing };

  State state = State::kComplete;
  std::vector<FleetMember> machines;
  // The kind of machine, in a line.
  std::string description;
  // From the reference, in a person's terms.
  std::vector<std::string> differences;
  // What only one of the two records, such as "microcode".
  std::vector<std::string> not_compared;
  // Of its first machine, if that was verified live.
  std::vector<Capability> capabilities;
};

struct Fleet {
  // The machine from which the differences are counted; empty if none could be read.
  std::string reference;
  // The user chose it, and it is in no group. Otherwise it is of the commonest kind.
  bool reference_given = false;
  // The odd ones first.
  std::vector<FleetGroup> groups;
};

}  // namespace perfrig::harness
