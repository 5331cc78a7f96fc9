// Alerts, changes and plots of tracked series.
#pragma once

#include "harness/report/describe.h"

namespace perfrig::harness {

void describe_history(const Run& run, Document& document);

}  // namespace perfrig::harness
