// What a report says about each kind of comparison.
#pragma once

#include "harness/report/describe.h"

namespace perfrig::harness {

// Strategies side by side, in every place.
void describe_sweep(const Run& run, Document& document);

// What changed against a stored comparison of strategies.
void describe_sweep_baseline(const Run& run, Document& document);

void describe_break_even(const Run& run, Document& document);

// --before and --after.
void describe_commands(const Run& run, Document& document);

}  // namespace perfrig::harness
