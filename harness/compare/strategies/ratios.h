// Judges the times of strategies that ran side by side.
#pragma once

#include "harness/results/measurement.h"

namespace perfrig::harness {

// The chance that any interval of a run misses its truth. Each gets an equal share.
inline constexpr double kSweepErrorRate = 0.05;

// The samples of each two rows are paired in order.
struct TimedPair {
  const Measurement& subject;
  const Measurement& against;
};

Verdict judge_control(const TimedPair& control, double error_rate);

// Inconclusive, whatever its interval, if the control failed.
Verdict judge_times(const TimedPair& pair, const Verdict& control, double error_rate);

}  // namespace perfrig::harness
