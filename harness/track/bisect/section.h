// A bisection's part of the report: the commit or range, and each step.
#pragma once

#include "harness/report/document.h"
#include "harness/results/run.h"

namespace perfrig::harness {

void describe_bisection(const Run& run, Document& document);

}  // namespace perfrig::harness
