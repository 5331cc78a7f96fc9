// Holds a machine's sysfs against itself. A contradiction fails; an oddity that real machines also
// have is a warning; a rule whose files are absent is skipped.
#pragma once

#include <string>

#include "harness/results/results.h"
#include "perfrig/kernel/sysfs.h"
#include "perfrig/topology/topology.h"

namespace perfrig::harness::machine_checks {

// One check for each rule. Its detail names the first few faults and what they do to perf's
// numbers; where there are more, an attachment names them all.
Results check_consistency(const Sysfs& sysfs, const Topology& topology, const std::string& subject);

}  // namespace perfrig::harness::machine_checks
