// `machine verify --require`: what must not merely be skipped.
#pragma once

#include "harness/results/results.h"

namespace perfrig::harness::machine_checks {

struct Requirements {
  std::vector<std::string> checks;
  std::vector<Capability::Kind> capabilities;

  // The option that asks for them again; nothing if there are none.
  std::vector<std::string> arguments() const;
};

// From names of checks and of capabilities, in any letter case. Throws InputError for any other.
Requirements parse_requirements(const std::vector<std::string>& names);

// Of one machine's results. A required check that was skipped fails. Each required capability adds
// a check of its name, which fails unless it works.
void enforce(const Requirements& required, const std::string& subject, Results& results);

}  // namespace perfrig::harness::machine_checks
