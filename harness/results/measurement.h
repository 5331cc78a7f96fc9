// Figures, and the verdicts on their ratios.
#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "harness/stats/outcome.h"

namespace perfrig::harness {

// Where a figure comes from.
enum class Source { kHost, kGuest, kSim };

// What a figure is of. Unique among a run's measurements.
struct Key {
  // A strategy's name, or "before" or "after".
  std::string subject;
  Source on = Source::kHost;
  int cpus = 0;
  // 0 for a command, whose events are its own affair.
  int events = 0;
  int group = 0;
  std::string load = "idle";
  // open, enable, read, disable, close or total.
  std::string phase = "total";
  // syscalls, syscalls:NAME, ipis, time_ns, skew_ns and the like.
  std::string metric;
  // Empty in the plain case; else how the row differs, as comma-separated tags.
  std::string variant;

  friend auto operator<=>(const Key&, const Key&) = default;
};

struct Measurement {
  Key key;
  // The median of the samples.
  double value = 0;
  std::vector<double> samples;
};

// The figure at `key`, divided by that of `against`.
struct Verdict {
  Key key;
  // Another subject of the same run, or "baseline".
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

}  // namespace perfrig::harness
