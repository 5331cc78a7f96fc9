// Users' own checks: each executable NAME.sh of a folder. docs/checking-perf.md has the contract.
#pragma once

#include "harness/check/perf/catalogue.h"

namespace perfrig::harness::conformance {

struct ScriptChecks {
  // Each folder's in the order of their names.
  PerfChecks checks;
  // On files that look like checks and are none, and on comments that look like settings.
  Words notes;
};

// Throws InputError for a folder without checks, a script that cannot run as it was saved, or a
// machine that does not exist.
ScriptChecks load_script_checks(const Words& folders);

}  // namespace perfrig::harness::conformance
