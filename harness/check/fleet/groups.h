// A fleet's groups as its report shows them.
#pragma once

#include <string>
#include <vector>

#include "harness/report/document.h"
#include "harness/results/run.h"

namespace perfrig::harness {

struct ShownGroup {
  // From the gravest.
  enum class Standing { kMissing, kUnreadable, kFails, kUnfinished, kWarns, kSound };

  const FleetGroup& group;
  // Its place in the report, from 1.
  std::string number;
  // Of its first machine. The others' have the same results.
  std::vector<const Check*> checks;
  Standing standing = Standing::kSound;

  std::vector<std::string> names() const;
  std::vector<std::string> checks_that(Result result) const;
  // Null unless it was verified live.
  const Capability* capability(Capability::Kind kind) const;
  bool lacks_counters() const;
  // Its standing in a word.
  Cell verdict(const Fleet& fleet) const;
};

// They point into the run, which must have a fleet.
std::vector<ShownGroup> shown_groups(const Run& run);

// The matrix of checks by groups, and the details of what does not pass.
void add_matrix(const Fleet& fleet, const std::vector<ShownGroup>& groups, Document& document);

// So many fit side by side in a table.
inline constexpr std::size_t kGroupsAbreast = 12;

}  // namespace perfrig::harness
