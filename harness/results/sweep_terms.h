// What the measuring and the reporting of strategies must agree on.
#pragma once

#include <array>

#include "harness/results/measurement.h"

namespace perfrig::harness {

inline constexpr std::array<const char*, 6> kPhases{"open",    "enable", "read",
                                                    "disable", "close",  "total"};

// An A/A control fails if its interval leaves out 1. Nothing that ran beside it can then be
// trusted.
inline bool control_failed(const Verdict& control) {
  return control.interval && ((*control.interval)[0] > 1 || (*control.interval)[1] < 1);
}

}  // namespace perfrig::harness
