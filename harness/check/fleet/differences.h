// How one machine differs from another, in a person's terms. A cause is told once, and not again by
// its effects: SMT that is off is not also a list of offline CPUs and of caches that are less
// shared.
#pragma once

#include <string>
#include <vector>

#include "harness/results/machine_summary.h"

namespace perfrig::harness {

struct MachineComparison {
  // Clauses about the other machine, such as "L3 is 16 MiB, not 32 MiB". Another model comes first.
  std::vector<std::string> differences;
  // What only one of the two records, such as "microcode".
  std::vector<std::string> not_compared;
};

MachineComparison compare_machines(const MachineSummary& reference, const MachineSummary& other);

// The same text for machines between which compare_machines() finds nothing of either kind. What
// varies among machines of one model is left out: the ids of cores and caches, and PMUs' types.
std::string machine_fingerprint(const MachineSummary& machine);

}  // namespace perfrig::harness
