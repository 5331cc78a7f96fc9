// Figures, and the verdicts on their ratios.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/key.h"
#include "harness/statistics/outcome.h"

namespace perfrig::harness {

struct Measurement {
  Key key;
  // The median of the samples.
  double value = 0;
  std::vector<double> samples;
};

// The figure at `key`, divided by that of `against`.
struct Verdict {
  Key key;
  // Another subject of the same run, or kBaseline.
  std::string against;
  Outcome outcome = Outcome::kInconclusive;
  // Absent when the divisor is 0.
  std::optional<double> ratio;
  // Absent when the samples were too few to bound the ratio.
  std::optional<std::array<double, 2>> interval;
  // Whether it decides the exit status. Strategies side by side are a study, and do not.
  bool gate = false;
  std::string detail;
};

inline bool a_gate_is(const std::vector<Verdict>& verdicts, Outcome outcome) {
  return std::ranges::any_of(
      verdicts, [&](const Verdict& verdict) { return verdict.gate && verdict.outcome == outcome; });
}

// An A/A control fails if its interval leaves out 1. Nothing that ran beside it can then be
// trusted.
inline bool control_failed(const Verdict& control) {
  return control.interval && ((*control.interval)[0] > 1 || (*control.interval)[1] < 1);
}

}  // namespace perfrig::harness
