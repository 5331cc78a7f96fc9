// Run files in tests.
#pragma once

#include <string>

#include "harness/results/names.h"
#include "harness/results/run.h"
#include "harness/system/process.h"

namespace perfrig::harness {

// The run that a command with `--json -` printed. If there is none, throws with what it said.
Run run_of(const Finished& finished);

// What reports/run.schema.json has against `json`; empty if nothing. A field that the schema does
// not list is an error here, so that none goes undocumented.
std::string schema_errors(const std::string& json);

}  // namespace perfrig::harness
