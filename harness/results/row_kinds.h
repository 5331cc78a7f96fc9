// Which of a run's rows can be held against another run's, and how. Baselines and the history agree
// on this.
#pragma once

#include "harness/results/measurement.h"

namespace perfrig::harness {

// The same code gives the same figure, every time.
bool is_exact_count(const Key& key);

// Whether a run has this row is itself a matter of chance.
bool may_come_and_go(const Key& key);

// A strategy's real time, which is compared as its ratio to naive's.
bool has_time_ratio(const Key& key);

}  // namespace perfrig::harness
