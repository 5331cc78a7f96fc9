// The report of a run of many machines. It stands in for those of their checks and topologies.
#pragma once

#include "harness/report/document.h"
#include "harness/results/run.h"

namespace perfrig::harness {

void describe_fleet(const Run& run, Document& document);

}  // namespace perfrig::harness
