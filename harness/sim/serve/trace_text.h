// A served program's calls as text. docs/simulating.md describes it.
#pragma once

#include <span>
#include <string>

#include "harness/sim/serve/call_log.h"

namespace perfrig::harness {

// A line for each: the call's name, then words and NAME=VALUE pairs.
std::string trace_text(std::span<const ServedCall> calls);

}  // namespace perfrig::harness
