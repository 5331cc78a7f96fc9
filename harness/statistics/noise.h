// What a stretch of a series looks like while nothing changes, and how surprising later points are.
//
// A point's score is its distance from the median in robust deviations, clipped, so that no spike
// counts for much. The scores' mean, spread and correlation are then measured on the stretch
// itself. That is what keeps a second mode, a long tail or a wandering machine from looking like a
// step.
#pragma once

#include <cstddef>
#include <vector>

namespace perfrig::harness {

class NoiseModel {
 public:
  // `residuals` are consecutive points less their level; there is at least one. The deviation is
  // never taken to be below `least_deviation`, which is positive.
  NoiseModel(std::vector<double> residuals, double least_deviation);

  std::size_t points() const { return residuals_.size(); }
  double deviation() const { return deviation_; }
  double correlation() const { return correlation_; }

  // Has mean 0 and spread 1 while nothing changes.
  double score(double residual) const;

  // The spread of the difference between the mean scores of two stretches of these lengths.
  double error(std::size_t first, std::size_t second) const;

  // Of a smoothed histogram of the residuals, but for a constant. It has a floor, so a spike is as
  // unlikely at one level as at another, and speaks for neither.
  double log_likelihood(double residual) const;

  // Whether the residual is so far out that the noise hardly ever came near it.
  bool is_gross(double residual) const;
  // Whether it is as far out, but where the noise often went.
  bool is_other_mode(double residual) const;

  // The residuals, with each spike replaced by half of the point before it.
  std::vector<double> without_spikes() const;

 private:
  double clipped(double residual) const;
  double variance_of_mean(std::size_t points) const;

  std::vector<double> residuals_;
  double deviation_;
  double mean_ = 0;
  double spread_ = 1;
  // Between one night and the next.
  double correlation_ = 0;
};

}  // namespace perfrig::harness
