#include "harness/statistics/noise.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/statistics/robust.h"

namespace perfrig::harness {
namespace {

// In deviations.
constexpr double kScoreClip = 3;
constexpr double kHistogramSmoothing = 0.7;
constexpr double kSpikeDistance = 4;
constexpr double kGrossDistance = 6;

constexpr double kLikelihoodFloor = 0.01;
// Scores of a stretch that never varied have no spread to measure.
constexpr double kLeastScoreSpread = 0.9;
// A correlation measured on a few dozen points is largely chance. So some is always assumed, and
// more is believed only past a margin, which is divided by the number of points.
constexpr double kAssumedCorrelation = 0.25;
constexpr double kCorrelationMargin = 12;
constexpr double kMostCorrelation = 0.9;

// The root mean square of the residuals that their median distance does not mark as outliers.
double trimmed_deviation(const std::vector<double>& residuals) {
  std::vector<double> distances = residuals;
  for (double& distance : distances) distance = std::abs(distance);
  const double limit = kScoreClip * kMadToDeviation * median(distances);
  double squares = 0;
  double kept = 0;
  for (const double distance : distances) {
    if (distance > limit) continue;
    squares += distance * distance;
    ++kept;
  }
  return std::sqrt(squares / kept);
}

}  // namespace

NoiseModel::NoiseModel(std::vector<double> residuals, double least_deviation)
    : residuals_(std::move(residuals)),
      deviation_(std::max(trimmed_deviation(residuals_), least_deviation)) {
  const auto count = static_cast<double>(residuals_.size());
  for (const double residual : residuals_) mean_ += clipped(residual);
  mean_ /= count;
  double squares = 0;
  double products = 0;
  double previous = 0;
  for (const double residual : residuals_) {
    const double centred = clipped(residual) - mean_;
    squares += centred * centred;
    products += centred * previous;
    previous = centred;
  }
  spread_ = std::max(std::sqrt(squares / std::max(count - 1, 1.0)), kLeastScoreSpread);
  // A sample's correlation falls short of the true one by about (1 + 3r) / n.
  const double seen = squares > 0 ? products / squares : 0;
  const double measured = std::min(seen + (1 + 3 * seen) / count, kMostCorrelation);
  correlation_ = std::max(kAssumedCorrelation, measured - kCorrelationMargin / count);
}

double NoiseModel::score(double residual) const { return (clipped(residual) - mean_) / spread_; }

double NoiseModel::error(std::size_t first, std::size_t second) const {
  return std::sqrt(variance_of_mean(first) + variance_of_mean(second));
}

double NoiseModel::log_likelihood(double residual) const {
  double density = 0;
  for (const double usual : residuals_) {
    const double distance = (residual - usual) / (kHistogramSmoothing * deviation_);
    density += std::exp(-distance * distance / 2);
  }
  return std::log(density / static_cast<double>(points()) + kLikelihoodFloor);
}

bool NoiseModel::is_gross(double residual) const {
  if (std::abs(residual) < kGrossDistance * deviation_) return false;
  const auto near =
      std::ranges::count_if(residuals_, [&](double usual) { return usual / residual > 0.5; });
  return static_cast<std::size_t>(near) * 20 <= points();
}

bool NoiseModel::is_other_mode(double residual) const {
  return std::abs(residual) >= kGrossDistance * deviation_ && !is_gross(residual);
}

std::vector<double> NoiseModel::without_spikes() const {
  std::vector<double> calm = residuals_;
  for (std::size_t at = 0; at < calm.size(); ++at) {
    if (std::abs(calm[at]) > kSpikeDistance * deviation_) calm[at] = at > 0 ? calm[at - 1] / 2 : 0;
  }
  return calm;
}

double NoiseModel::clipped(double residual) const {
  return std::clamp(residual / deviation_, -kScoreClip, kScoreClip);
}

// Exact for a first-order autoregression of variance 1.
double NoiseModel::variance_of_mean(std::size_t points) const {
  const auto n = static_cast<double>(points);
  const double r = correlation_;
  return ((1 + r) / (1 - r) - 2 * r * (1 - std::pow(r, n)) / (n * (1 - r) * (1 - r))) / n;
}

}  // namespace perfrig::harness
