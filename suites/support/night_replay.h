// Seeded nightly series, and the score of a detector that sees them one night at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace perfrig::harness {

enum class NightNoise {
  kGaussian,    // 2%
  kSpikes,      // the same, with 4% of nights 10 to 60% higher
  kCorrelated,  // AR(1) 0.4, with 2% of new noise each night
  kTwoModes,    // 1%, with 30% of nights 4% higher
  // Beyond the targets.
  kHeavyTails,  // Student's t with 3 degrees of freedom, scale 1.5%
  kWandering,   // AR(1) 0.7, with 1.5%
  kFarModes,    // 1%, with 40% of nights three times as high
  kCoarse,      // 1%, rounded to steps of 2%
};

inline const std::vector<NightNoise> kTargetNoises = {
    NightNoise::kGaussian, NightNoise::kSpikes, NightNoise::kCorrelated, NightNoise::kTwoModes};

// Values around 100, multiplied by `ratio` from night `step` on.
std::vector<double> nightly_series(NightNoise noise, std::uint64_t seed, std::size_t nights,
                                   std::size_t step = 0, double ratio = 1);

// Night 0 is 2026-01-01.
std::string night_date(std::size_t night);

// A CSV row `date,series,value,commit` for each night. The commits are c0, c1 and so on.
std::string csv_nights(const std::string& series, const std::vector<double>& values);

struct ReplayScore {
  std::size_t series = 0;
  std::size_t nights = 0;
  // Shifts of any direction and kind that were ever confirmed and are not the step. One that moves
  // by more than 3 nights counts again.
  std::size_t false_alerts = 0;
  // Reported within 11 nights, the first changed one included, and dated within 3.
  std::size_t found = 0;
  // For each series, the changed nights seen when the step was found; all of them if it never was.
  std::vector<double> delays;

  double false_per_thousand() const;
  double found_share() const;
};

// Replays `count` series, taking the kinds of noise in turn. Each steps by `ratio` at a night from
// 56 to 65, and goes on for 25 more.
ReplayScore replay_nights(const std::vector<NightNoise>& kinds, std::uint64_t first_seed,
                          std::size_t count, double ratio = 1.06);

}  // namespace perfrig::harness
