#include "suites/support/night_replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <span>

#include "harness/statistics/shifts.h"
#include "harness/system/moment.h"

namespace perfrig::harness {
namespace {

bool within_three_nights(std::size_t a, std::size_t b) {
  return std::max(a, b) - std::min(a, b) <= 3;
}

void replay_series(const std::vector<double>& values, std::size_t step, bool rises,
                   ReplayScore& score) {
  std::vector<Shift> wrong;
  std::size_t delay = values.size() - step;
  for (std::size_t seen = 1; seen <= values.size(); ++seen) {
    const std::span<const double> known(values.data(), seen);
    for (const Shift& shift :
         looks_exact(known) ? find_seemingly_exact_shifts(known) : find_noisy_shifts(known)) {
      if (shift.suspect) continue;
      const auto same = [&](const Shift& other) {
        return other.rose() == shift.rose() && within_three_nights(other.start, shift.start);
      };
      if (seen > step && shift.moves_level() && shift.rose() == rises &&
          within_three_nights(shift.start, step)) {
        if (!shift.gone) delay = std::min(delay, seen - step);
      } else if (std::ranges::none_of(wrong, same)) {
        wrong.push_back(shift);
      }
    }
  }
  ++score.series;
  score.nights += values.size();
  score.false_alerts += wrong.size();
  score.found += delay <= 11 ? 1 : 0;
  score.delays.push_back(static_cast<double>(delay));
}

}  // namespace

std::vector<double> nightly_series(NightNoise noise, std::uint64_t seed, std::size_t nights,
                                   std::size_t step, double ratio) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;
  double carried = normal(random);
  const auto correlated = [&](double r) { return carried = r * carried + normal(random); };
  const auto with_mode = [&](double deviation, double share, double factor) {
    const double base = 1 + deviation * normal(random);
    return uniform(random) < share ? base * factor : base;
  };
  const auto draw = [&] {
    switch (noise) {
      case NightNoise::kSpikes:
        return with_mode(0.02, 0.04, 1.1 + 0.5 * uniform(random));
      case NightNoise::kCorrelated:
        return 1 + 0.02 * correlated(0.4);
      case NightNoise::kTwoModes:
        return with_mode(0.01, 0.3, 1.04);
      case NightNoise::kHeavyTails:
        return std::exp(0.015 * std::student_t_distribution<double>(3)(random));
      case NightNoise::kWandering:
        return 1 + 0.015 * correlated(0.7);
      case NightNoise::kFarModes:
        return with_mode(0.01, 0.4, 3);
      case NightNoise::kCoarse:
        return 1 + 0.01 * normal(random);
      case NightNoise::kGaussian:
        break;
    }
    return 1 + 0.02 * normal(random);
  };
  std::vector<double> values;
  for (std::size_t night = 0; night < nights; ++night) {
    const double value = 100 * draw() * (night >= step ? ratio : 1);
    values.push_back(noise == NightNoise::kCoarse ? 2 * std::round(value / 2) : value);
  }
  return values;
}

std::string night_date(std::size_t night) {
  constexpr std::int64_t kFirstDay = 20'454;
  return to_string(Moment{(kFirstDay + static_cast<std::int64_t>(night)) * kSecondsPerDay});
}

std::string csv_nights(const std::string& series, const std::vector<double>& values) {
  std::string rows;
  for (std::size_t night = 0; night < values.size(); ++night) {
    rows += fmt::format("{},{},{},c{}\n", night_date(night), series, values[night], night);
  }
  return rows;
}

double ReplayScore::false_per_thousand() const {
  return 1000 * static_cast<double>(false_alerts) / static_cast<double>(nights);
}

double ReplayScore::found_share() const {
  return static_cast<double>(found) / static_cast<double>(series);
}

ReplayScore replay_nights(const std::vector<NightNoise>& kinds, std::uint64_t first_seed,
                          std::size_t count, double ratio) {
  ReplayScore score;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t step = 56 + i / kinds.size() % 10;
    replay_series(nightly_series(kinds[i % kinds.size()], first_seed + i, step + 25, step, ratio),
                  step, ratio > 1, score);
  }
  return score;
}

}  // namespace perfrig::harness
