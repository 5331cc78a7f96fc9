#include "harness/statistics/step_odds.h"

#include <algorithm>
#include <cmath>

namespace perfrig::harness {
namespace {

// The correlations between nights that are tried, and how common each is taken to be.
constexpr std::array kCorrelations = {0.0, 0.2, 0.4, 0.55, 0.7, 0.85};
constexpr std::array kCorrelationPriors = {0.3, 0.15, 0.25, 0.15, 0.07, 0.03};
// In deviations: the spread of steps' sizes, and the size below which they are taken to be ever
// rarer. Without that, a few high nights before a step would pass for the start of a smaller one.
constexpr double kUsualStep = 4;
constexpr double kSmallStep = 3;
constexpr double kSmallStepRarity = 3;

}  // namespace

StepOdds::StepOdds(std::span<const double> baseline, std::size_t level_points,
                   double least_deviation)
    : last_(baseline.back()),
      points_(static_cast<double>(baseline.size() - 1)),
      level_points_(static_cast<double>(level_points)) {
  static_assert(kCorrelations.size() == kFits);
  for (std::size_t i = 0; i < kFits; ++i) {
    double sum = 0;
    double squares = 0;
    for (std::size_t at = 1; at < baseline.size(); ++at) {
      const double fresh = baseline[at] - kCorrelations[i] * baseline[at - 1];
      sum += fresh;
      squares += fresh * fresh;
    }
    fits_[i] = {sum / points_, std::max(squares - sum * sum / points_,
                                        points_ * least_deviation * least_deviation)};
  }
}

double StepOdds::log_odds(std::span<const double> following, std::size_t start) const {
  const auto count = static_cast<double>(following.size());
  const double power = (points_ + count - 1) / 2;
  std::array<double, kFits> with{};
  std::array<double, kFits> without{};
  for (std::size_t i = 0; i < kFits; ++i) {
    const double carried = kCorrelations[i];
    // Sums over the new noise of each night, and over what a step of 1 would add to it.
    double noise = 0;
    double noise_squares = 0;
    double step = 0;
    double step_squares = 0;
    double products = 0;
    for (std::size_t at = 0; at < following.size(); ++at) {
      const double fresh =
          following[at] - carried * (at > 0 ? following[at - 1] : last_) - fits_[i].mean;
      const double added = at < start ? 0 : at == start ? 1 : 1 - carried;
      noise += fresh;
      noise_squares += fresh * fresh;
      step += added;
      step_squares += added * added;
      products += fresh * added;
    }
    const double all = level_points_ + count;
    const double left = fits_[i].squares + noise_squares - noise * noise / all;
    const double prior = (1 - carried * carried) / (kUsualStep * kUsualStep);
    const double weight = step_squares - step * step / all + prior;
    const double fitted = products - step * noise / all;
    const double common = std::log(kCorrelationPriors[i]);
    without[i] = common - power * std::log(left);
    with[i] =
        common - power * std::log(left - fitted * fitted / weight) + std::log(prior / weight) / 2;
    const double variance = left / (2 * power) / (1 - carried * carried);
    const double size_squared =
        std::pow(fitted / weight, 2) / variance + (1 - carried * carried) / weight;
    with[i] += kSmallStepRarity * std::log(std::min(size_squared / (kSmallStep * kSmallStep), 1.0));
  }
  const auto log_of_sum = [](const std::array<double, kFits>& logs) {
    const double most = std::ranges::max(logs);
    double sum = 0;
    for (const double it : logs) sum += std::exp(it - most);
    return most + std::log(sum);
  };
  return log_of_sum(with) - log_of_sum(without);
}

}  // namespace perfrig::harness
