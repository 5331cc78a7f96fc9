// The program under test: a perf binary, a script that wraps one, or `perfrig stat`.
#pragma once

#include <string>
#include <vector>

#include "harness/results/results.h"

namespace perfrig::harness {

struct Subject {
  // Absolute.
  std::string program;
  // It is perfrig, which has only `stat`.
  bool self = false;
  // Such as "perf 6.1". It leaves out the patch level, so that a baseline outlives an update.
  std::string name;
  // Such as "6.1.187"; empty if the program does not say.
  std::string version;
  // What `perf version --build-options` printed.
  std::string build_options;
  // In a comparison: NAME=VALUE for its environment, and what follows `stat`.
  std::vector<std::string> assignments;
  std::vector<std::string> options;
};

// `path` may be a name in PATH. Throws InputError, naming `option`, if it is no program.
Subject perf_subject(const std::string& path, const std::string& option = "--perf");

Subject self_subject();

// Fills in the name, version and build options from what `perf version --build-options` printed.
void read_version(Subject& subject, const std::string& output);

// Adds each one's options to its name. Those that are then alike are told apart by version, else by
// path, else by position.
void name_apart(std::vector<Subject>& subjects);

std::vector<std::string> names_of(const std::vector<Subject>& subjects);

// Each one's version, path and build id.
Results identities_of(const std::vector<Subject>& subjects);

// Whether the build says that it was made without `option`, such as "libslang".
bool built_without(const Subject& subject, const std::string& option);

}  // namespace perfrig::harness
