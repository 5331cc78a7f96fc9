// What a run file keeps of a machine's PMUs: enough to tell how two machines differ.
#pragma once

#include <array>
#include <vector>

#include "harness/results/machine_summary.h"
#include "perfrig/kernel/sysfs.h"

namespace perfrig::harness {

// A PMU's files, other than those of caps/, that say what it is or govern it.
inline constexpr std::array kPmuSettings{"identifier", "perf_event_mux_interval_ms", "rdpmc",
                                         "freeze_on_smi", "allow_tsx_force_abort"};

// In the order of their names. A PMU's type is left out, because it may change with each boot.
std::vector<PmuSummary> summarise_pmus(const Sysfs& sysfs);

}  // namespace perfrig::harness
