// The sentences with which the report of `track check` opens.
#pragma once

#include <vector>

#include "harness/report/document.h"
#include "harness/results/run.h"

namespace perfrig::harness {

// One slow-down: the open and suspect regressions of an alert. The first stands for them all.
using Slowdown = std::vector<const Change*>;

// Those with an open regression first, and then the newest first.
std::vector<Slowdown> slowdowns_of(const Run& run);

// Whether it was first raised in the newest night: as open, or else as suspect.
bool is_new_tonight(const Slowdown& slowdown);

// The first is the headline.
std::vector<Paragraph> history_findings(const Run& run, const std::vector<Slowdown>& slowdowns);

}  // namespace perfrig::harness
