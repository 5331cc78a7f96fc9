// The events and values of perf's metrics, and their CSV rows.
#pragma once

#include "harness/report/describe.h"

namespace perfrig::harness {

void describe_metrics(const Run& run, Document& document);

}  // namespace perfrig::harness
