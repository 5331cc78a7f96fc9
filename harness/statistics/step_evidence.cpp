#include "harness/statistics/step_evidence.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "harness/statistics/step_odds.h"

namespace perfrig::harness {
namespace {

// In deviations beyond either level.
constexpr double kStepSpikeDistance = 3.5;
// Dating weighs two views of the noise: its histogram, which knows a second mode, and the
// autoregression, which takes over as the correlation between nights goes from the first of these
// to the second. Neither is the truth, so together they count for less than one.
constexpr double kHistogramWeight = 0.25;
constexpr double kAutoregressionWeight = 0.4;
constexpr double kLowCorrelation = 0.25;
constexpr double kHighCorrelation = 0.4;
// The histogram's floor understates how sure a point far from one level is.
constexpr double kGrossWeight = 3;
// A date that is off by more points than this is no worse.
constexpr double kFarOff = 4;
// The chance that is left on each side of the starts that a step may have.
constexpr double kDatingDoubt = 0.03;

// The points from `first` to the step's last, less `level`, with spikes put on their level.
std::vector<double> despiked_points(const ScaledSeries& series, const Shift& step,
                                    std::size_t first, double level) {
  const double reach = std::abs(step.after - step.before) / 2 + kStepSpikeDistance * step.deviation;
  std::vector<double> residuals;
  residuals.reserve(step.raised + 1 - first);
  for (std::size_t at = first; at <= step.raised; ++at) {
    const bool spike = std::abs(series.values[at] - std::midpoint(step.before, step.after)) > reach;
    const double usual = at < step.start ? step.before : step.after;
    residuals.push_back((spike ? usual : series.values[at]) - level);
  }
  return residuals;
}

StepOdds odds_after(const ScaledSeries& series, const StepBaseline& baseline) {
  return {baseline.noise.without_spikes(), baseline.points, series.least_deviation};
}

// The chances of the possible starts, from their logarithms but for a constant.
class StartChances {
 public:
  explicit StartChances(std::vector<double> logarithms) : chances_(std::move(logarithms)) {
    const double most = std::ranges::max(chances_);
    for (double& chance : chances_) chance = std::exp(chance - most);
    const double total = std::accumulate(chances_.begin(), chances_.end(), 0.0);
    for (double& chance : chances_) chance /= total;
  }

  std::size_t best(double far_off) const {
    std::vector<double> errors(chances_.size());
    for (std::size_t start = 0; start < errors.size(); ++start) {
      for (std::size_t truth = 0; truth < chances_.size(); ++truth) {
        const double off = static_cast<double>(truth) - static_cast<double>(start);
        errors[start] += chances_[truth] * std::min(off * off, far_off * far_off);
      }
    }
    return static_cast<std::size_t>(std::ranges::min_element(errors) - errors.begin());
  }

  std::size_t quantile(double share) const {
    std::size_t start = 0;
    for (double sum = chances_[0]; sum < share && start + 1 < chances_.size();) {
      sum += chances_[++start];
    }
    return start;
  }

 private:
  std::vector<double> chances_;
};

}  // namespace

double gain_of(const Shift& step, const NoiseModel& noise, double value) {
  return noise.log_likelihood(value - step.after) - noise.log_likelihood(value - step.before);
}

double log_odds_of(const ScaledSeries& series, const StepBaseline& baseline, const Shift& step) {
  return odds_after(series, baseline)
      .log_odds(despiked_points(series, step, step.start, baseline.level), 0);
}

Shift dated(const ScaledSeries& series, Shift step, const NoiseModel& noise, std::size_t first,
            const StepBaseline& earlier) {
  const StepOdds odds = odds_after(series, earlier);
  const std::vector<double> following = despiked_points(series, step, first, earlier.level);
  // A point that is clearly of one level must not be traded for the doubt about its neighbours.
  const bool gross = noise.is_gross(step.after - step.before);
  const double handed_over = kHistogramWeight * std::clamp((noise.correlation() - kLowCorrelation) /
                                                               (kHighCorrelation - kLowCorrelation),
                                                           0.0, 1.0);
  std::vector<double> logarithms(following.size());
  double gain = 0;
  for (std::size_t i = logarithms.size(); i-- > 0;) {
    gain += gain_of(step, noise, series.values[first + i]);
    logarithms[i] = gross ? kGrossWeight * gain
                          : (kHistogramWeight - handed_over) * gain +
                                (kAutoregressionWeight + handed_over) * odds.log_odds(following, i);
  }
  const StartChances chances(std::move(logarithms));
  const std::size_t best = chances.best(gross ? 1 : kFarOff);
  step.start = first + best;
  step.maybe_earlier = best - std::min(best, chances.quantile(kDatingDoubt));
  step.maybe_later = std::max(best, chances.quantile(1 - kDatingDoubt)) - best;
  return step;
}

}  // namespace perfrig::harness
