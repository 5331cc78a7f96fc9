#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "harness/statistics/noise.h"
#include "harness/statistics/robust.h"
#include "harness/statistics/shift_search.h"
#include "harness/statistics/step_evidence.h"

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
constexpr std::size_t kDatingWindow = 18;
constexpr std::size_t kStepLevelPoints = 30;

// A step must pass three tests. Two are in standard errors: of its clipped scores, which knows how
// often this series strays, and of its likelihood, which asks that the points agree on one new
// level.
constexpr double kScoreThreshold = 2.3;
constexpr double kLikelihoodThreshold = 2.5;
// Both thresholds rise by these, over the points that the noise and the level were measured on.
constexpr double kShortNoisePenalty = 8;
constexpr double kShortLevelPenalty = 1;
// The third is of the logarithm of its odds against a wandering machine. That threshold rises by
// these over the points of the step, of the noise and of the level, as far as those are few.
constexpr double kOddsThreshold = -1.5;
constexpr double kShortStepOdds = 24;
constexpr double kShortNoiseOdds = 220;
constexpr double kMostShortNoiseOdds = 2.5;
constexpr double kShortLevelOdds = 110;
constexpr double kAmpleNoisePoints = 60;
constexpr double kAmpleLevelPoints = 30;
// Points that scatter by more than this many old deviations need this logarithm of the odds for a
// new level, against more noise about the old one.
constexpr double kUsualScatter = 1.6;
constexpr double kAgreementThreshold = 6;
// A step's points lie this many deviations out on average; smaller ones are left to the drift test.
constexpr double kLeastMeanScore = 1.2;

class StepSearch {
 public:
  StepSearch(const ScaledSeries& series, const NoiseRises& rises)
      : series_(series), rises_(rises), values_(series.values) {}

  std::vector<Shift> run() {
    if (const std::optional<Shift> early = search_early_step(series_)) add_step(*early);
    while (std::optional<Shift> step = next_step()) {
      date(*step);
      add_step(*step);
    }
    refine_levels();
    return std::move(steps_);
  }

 private:
  void add_step(const Shift& step) {
    series_.add_residuals(earlier_residuals_, begin_, step.start,
                          series_.level(begin_, step.start));
    begin_ = step.start;
    steps_.push_back(step);
  }

  std::size_t earliest_start() const {
    return std::max(kLeastBaseline, steps_.empty() ? 0 : steps_.back().raised + 1);
  }

  StepBaseline baseline_before(std::size_t start) const {
    const std::size_t alike = std::min(start - rises_.alike_since(start), kStepBaseline);
    const std::size_t points = std::min(start - begin_, alike);
    const double level = series_.level(start - points, start);
    const std::size_t older = alike - points;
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
      if (start >= renewal || rises_.alike_since(start) != rises_.alike_since(start - 1)) {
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
      gross = gross && sign * residual > 0 && noise.is_gross(residual);
      // A second mode takes the scores to their clip, so that not even a gross step's stand out.
      if (mean < kLeastMeanScore && !gross) break;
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
      const bool stands_out =
          (gross && points >= kShortestGrossStep) ||
          (step.score >= penalty * kScoreThreshold &&
           likelihood_score(step, noise) / error >= penalty * kLikelihoodThreshold &&
           has_the_odds(step));
      if (stands_out && agrees(step, noise) && !rises_.explain(step)) return step;
    }
    return std::nullopt;
  }

  // The distance, in deviations, at which normal noise would give the step's mean gain.
  double likelihood_score(const Shift& step, const NoiseModel& noise) const {
    double sum = 0;
    for (std::size_t at = step.start; at <= step.raised; ++at)
      sum += gain_of(step, noise, values_[at]);
    return std::sqrt(2 * std::max(sum, 0.0) / static_cast<double>(step.raised + 1 - step.start));
  }

  bool has_the_odds(const Shift& step) const {
    const StepBaseline baseline = baseline_before(step.start);
    const auto lack = [](std::size_t points, double ample) {
      return std::max(0.0, 1 / static_cast<double>(points) - 1 / ample);
    };
    const double needed =
        kOddsThreshold + kShortStepOdds / static_cast<double>(step.raised + 1 - step.start) +
        std::min(kMostShortNoiseOdds,
                 kShortNoiseOdds * lack(baseline.noise.points(), kAmpleNoisePoints)) +
        kShortLevelOdds * lack(baseline.points, kAmpleLevelPoints);
    return log_odds_of(series_, baseline, step) >= needed;
  }

  // Whether one new level explains the points better than more noise about the old one. Points that
  // scatter more than the old ones did must show that clearly. One spike is let pass.
  bool agrees(const Shift& step, const NoiseModel& noise) const {
    std::vector<double> distances;
    series_.add_residuals(distances, step.start, step.raised + 1, step.after);
    std::erase_if(distances, [&](double it) { return noise.is_other_mode(it); });
    if (distances.size() < 2) return false;
    if (distances.size() > kShortestGrossStep) {
      distances.erase(
          std::ranges::max_element(distances, {}, [](double it) { return std::abs(it); }));
    }
    const auto count = static_cast<double>(distances.size());
    const double mean = std::accumulate(distances.begin(), distances.end(), 0.0) / count;
    double variance = 0;
    for (const double distance : distances) variance += std::pow(distance - mean, 2) / (count - 1);
    const double size = step.after + mean - step.before;
    return std::sqrt(variance) <= kUsualScatter * step.deviation ||
           (count - 1) / 2 * std::log1p(size * size / variance) >= kAgreementThreshold;
  }

  void date(Shift& step) const {
    const std::size_t first =
        std::max(earliest_start(), step.start - std::min(step.start, kDatingWindow));
    step = dated(series_, step, baseline_before(step.start).noise, first, baseline_before(first));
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
  const NoiseRises& rises_;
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

double ScaledSeries::spread(std::size_t begin, std::size_t end) const {
  std::vector<double> known;
  for (std::size_t at = begin; at < std::min(end, spreads.size()); ++at) {
    if (spreads[at] > 0) known.push_back(spreads[at]);
  }
  return known.empty() ? 0 : median(known);
}

void ScaledSeries::add_residuals(std::vector<double>& residuals, std::size_t begin, std::size_t end,
                                 double level) const {
  for (std::size_t at = begin; at < end; ++at) residuals.push_back(values[at] - level);
}

std::vector<Shift> search_steps(const ScaledSeries& series, const NoiseRises& rises) {
  return StepSearch(series, rises).run();
}

}  // namespace perfrig::harness
