// What a report says about a run of `perfrig simulate`.
#pragma once

#include "harness/report/describe.h"

namespace perfrig::harness {

void describe_simulation(const Run& run, Document& document);

}  // namespace perfrig::harness
