// The results of checks, side by side for several builds of perf; their JUnit cases and CSV rows.
#pragma once

#include "harness/report/describe.h"

namespace perfrig::harness {

void describe_checks(const Run& run, Document& document);

}  // namespace perfrig::harness
