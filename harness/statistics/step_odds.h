// The odds that some points hold a step, when nights may be correlated.
//
// A machine that wanders leaves its level gradually, and a step does so at once. The noise is taken
// as a first-order autoregression. Its correlation, its deviation, the old level and the step's
// size are all unknown and averaged over, so a short baseline gives modest odds by itself.
#pragma once

#include <array>
#include <cstddef>
#include <span>

namespace perfrig::harness {

class StepOdds {
 public:
  // `baseline` has at least two consecutive points less their level, without spikes. The last
  // `level_points` of them are what that level was measured on.
  StepOdds(std::span<const double> baseline, std::size_t level_points, double least_deviation);

  // The logarithm of the odds that the points which follow the baseline step at `start`, against
  // their having no step.
  double log_odds(std::span<const double> following, std::size_t start) const;

 private:
  // What is left of the baseline when a share of each point is taken from the next.
  struct Fit {
    double mean = 0;
    double squares = 0;
  };
  static constexpr std::size_t kFits = 6;

  std::array<Fit, kFits> fits_;
  double last_;
  double points_;
  double level_points_;
};

}  // namespace perfrig::harness
