#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "harness/statistics/noise.h"
#include "harness/statistics/robust.h"
#include "harness/statistics/shift_search.h"

namespace perfrig::harness {
namespace {

// Lengths, in points.
constexpr std::size_t kStepBaseline = 160;
// A long baseline hardly changes with one more point, so it is measured anew only as it grows by
// this part.
constexpr std::size_t kBaselineRenewal = 20;
constexpr std::size_t kShortestStep = 3;
constexpr std::size_t kShortestGrossStep = 4;
constexpr std::size_t kLongestStepTest = 15;
constexpr std::size_t kDatingWindow = 12;
constexpr std::size_t kStepLevelPoints = 30;

// A step must pass two tests, each in standard errors: of its clipped scores, which knows how often
// this series strays, and of its likelihood, which asks that the points agree on one new level.
constexpr double kScoreThreshold = 2.6;
constexpr double kLikelihoodThreshold = 2.9;
// Both thresholds rise by these, over the points that the noise and the level were measured on.
constexpr double kShortNoisePenalty = 8;
constexpr double kShortLevelPenalty = 1;
// A step's points lie this many deviations out on average; smaller ones are left to the drift test.
constexpr double kLeastMeanScore = 1.2;
// Nights are not independent, so in dating each counts for less than its likelihood says.
constexpr double kDatingWeight = 1.0 / 3;

// What the points before a possible step were like.
struct StepBaseline {
  double level;
  // Of the current level alone. The noise is measured further back, past earlier steps.
  std::size_t points;
  NoiseModel noise;
};

class StepSearch {
 public:
  explicit StepSearch(const ScaledSeries& series) : series_(series), values_(series.values) {}

  std::vector<Shift> run() {
    while (std::optional<Shift> step = next_step()) {
      step->start = likeliest_start(*step);
      series_.add_residuals(earlier_residuals_, begin_, step->start,
                            series_.level(begin_, step->start));
      begin_ = step->start;
      steps_.push_back(*step);
    }
    refine_levels();
    return std::move(steps_);
  }

 private:
  std::size_t earliest_start() const {
    return steps_.empty() ? kLeastBaseline : begin_ + kShortestStep;
  }

  StepBaseline baseline_before(std::size_t start) const {
    const std::size_t points = std::min(start - begin_, kStepBaseline);
    const double level = series_.level(start - points, start);
    const std::size_t older = std::min(earlier_residuals_.size(), kStepBaseline - points);
    std::vector<double> residuals;
    residuals.reserve(kStepBaseline);
    residuals.assign(earlier_residuals_.end() - static_cast<std::ptrdiff_t>(older),
                     earlier_residuals_.end());
    series_.add_residuals(residuals, start - points, start, level);
    return {level, points, NoiseModel(std::move(residuals), series_.least_deviation)};
  }

  // Of all possible starts, the one whose evidence suffices soonest.
  std::optional<Shift> next_step() const {
    std::optional<Shift> soonest;
    std::size_t end = values_.size();
    std::optional<StepBaseline> baseline;
    std::size_t renewal = 0;
    for (std::size_t start = earliest_start(); start + kShortestStep <= end; ++start) {
      if (start >= renewal) {
        baseline = baseline_before(start);
        renewal = start + baseline->points / kBaselineRenewal;
      }
      const std::optional<Shift> step = test_start(*baseline, start, end);
      if (step && (!soonest || step->raised < soonest->raised || step->score > soonest->score)) {
        soonest = step;
        end = step->raised + 1;
      }
    }
    return soonest;
  }

  // Adds up the scores from `start` on, for as long as they keep well to one side.
  std::optional<Shift> test_start(const StepBaseline& baseline, std::size_t start,
                                  std::size_t end) const {
    const NoiseModel& noise = baseline.noise;
    const double sign = values_[start] > baseline.level ? 1 : -1;
    const double penalty = (1 + kShortNoisePenalty / static_cast<double>(noise.points())) *
                           (1 + kShortLevelPenalty / static_cast<double>(baseline.points));
    double sum = 0;
    bool gross = true;
    for (std::size_t at = start; at < std::min(end, start + kLongestStepTest); ++at) {
      const double residual = values_[at] - baseline.level;
      const std::size_t points = at + 1 - start;
      sum += sign * noise.score(residual);
      const double mean = sum / static_cast<double>(points);
      if (mean < kLeastMeanScore) break;
      gross = gross && sign * residual > 0 && noise.is_gross(residual);
      if (points < kShortestStep) continue;
      const double error = noise.error(points, baseline.points);
      const Shift step{.start = start,
                       .raised = at,
                       .before = baseline.level,
                       .after = series_.level(start, at + 1),
                       .deviation = noise.deviation(),
                       .score = mean / error};
      if (sign * (step.after - step.before) < series_.least_shift) continue;
      // Clipping hides how far out a gross step is, and a short baseline might never admit it.
      if (gross && points >= kShortestGrossStep) return step;
      if (step.score >= penalty * kScoreThreshold &&
          likelihood_score(step, noise) / error >= penalty * kLikelihoodThreshold) {
        return step;
      }
    }
    return std::nullopt;
  }

  // How much better the new level explains a point than the old one does.
  double gain(const Shift& step, const NoiseModel& noise, std::size_t at) const {
    return noise.log_likelihood(values_[at] - step.after) -
           noise.log_likelihood(values_[at] - step.before);
  }

  // The distance, in deviations, at which normal noise would give the step's mean gain.
  double likelihood_score(const Shift& step, const NoiseModel& noise) const {
    double sum = 0;
    for (std::size_t at = step.start; at <= step.raised; ++at) sum += gain(step, noise, at);
    return std::sqrt(2 * std::max(sum, 0.0) / static_cast<double>(step.raised + 1 - step.start));
  }

  // The median of the possible starts, each weighed by its likelihood.
  std::size_t likeliest_start(const Shift& step) const {
    const StepBaseline baseline = baseline_before(step.start);
    const std::size_t first =
        std::max(earliest_start(), step.start - std::min(step.start, kDatingWindow));
    std::vector<double> weights(step.raised + 1 - first);
    double sum = 0;
    for (std::size_t at = step.raised + 1; at-- > first;) {
      sum += gain(step, baseline.noise, at);
      weights[at - first] = std::exp(kDatingWeight * sum);
    }
    // A point that is clearly of one level must not be traded for the doubt about its neighbours.
    const auto likeliest = std::ranges::max_element(weights) - weights.begin();
    if (baseline.noise.is_gross(step.after - step.before)) {
      return first + static_cast<std::size_t>(likeliest);
    }
    std::partial_sum(weights.begin(), weights.end(), weights.begin());
    const auto middle = std::ranges::lower_bound(weights, weights.back() / 2);
    return first + static_cast<std::size_t>(middle - weights.begin());
  }

  // Takes each step's levels from all the points that have come since it was raised.
  void refine_levels() {
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      Shift& step = steps_[i];
      const std::size_t begin = i > 0 ? steps_[i - 1].start : 0;
      const std::size_t end = i + 1 < steps_.size() ? steps_[i + 1].start : values_.size();
      const double before =
          series_.level(step.start - std::min(step.start - begin, kStepLevelPoints), step.start);
      const double after = series_.level(step.start, std::min(end, step.start + kStepLevelPoints));
      // Levels that have come together again mean that the step is gone, not that it was smaller.
      if ((after - before) / (step.after - step.before) > 1.0 / 3) {
        step.before = before;
        step.after = after;
      }
    }
  }

  const ScaledSeries& series_;
  std::span<const double> values_;
  // Where the current level starts, and the residuals of all points before that.
  std::size_t begin_ = 0;
  std::vector<double> earlier_residuals_;
  std::vector<Shift> steps_;
};

}  // namespace

double ScaledSeries::level(std::size_t begin, std::size_t end) const {
  return median(values.subspan(begin, end - begin));
}

void ScaledSeries::add_residuals(std::vector<double>& residuals, std::size_t begin, std::size_t end,
                                 double level) const {
  for (std::size_t at = begin; at < end; ++at) residuals.push_back(values[at] - level);
}

std::vector<Shift> search_steps(const ScaledSeries& series) { return StepSearch(series).run(); }

}  // namespace perfrig::harness
