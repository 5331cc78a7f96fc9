// What --gate names, and the gates that it makes of the verdicts on builds.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "harness/results/results.h"
#include "harness/statistics/judge.h"

namespace perfrig::harness {

// Each word is time, cpu, syscalls, ipis, away, or one system call, as "read" or "syscalls:read".
// Throws InputError for any other.
std::set<Quantity> parse_gates(const std::vector<std::string>& words);

// The word that parse_gates() takes for it.
std::string gate_word(const Quantity& gate);

// Makes a gate of each verdict on a later build against the first that `gates` name. Where a place
// could have judged one and did not, it is inconclusive; one that no place judged is unfinished.
Results with_build_gates(Results results, const std::set<Quantity>& gates,
                         const Thresholds& of_time);

}  // namespace perfrig::harness
