// The parts of a report that `check` and `machine` have.
#pragma once

#include "harness/report/describe.h"

namespace perfrig::harness {

// The checks of any command, side by side for several builds of perf; JUnit cases and CSV rows.
void describe_checks(const Run& run, Document& document);

// What works on a live machine. It goes before what describe_checks() said, so it must follow that.
void describe_capabilities(const Run& run, Document& document);

// The topology, as a table and as nested boxes.
void describe_machine(const Run& run, Document& document);

}  // namespace perfrig::harness
