// The topology, as a table and as nested boxes.
#pragma once

#include "harness/report/describe.h"

namespace perfrig::harness {

void describe_machine(const Run& run, Document& document);

}  // namespace perfrig::harness
