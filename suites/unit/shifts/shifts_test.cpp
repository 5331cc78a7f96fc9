#include "harness/statistics/shifts.h"

#include <algorithm>
#include <cmath>

#include "harness/statistics/robust.h"
#include "suites/support/figures.h"
#include "suites/support/night_replay.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using ::testing::IsEmpty;
using ::testing::SizeIs;

std::vector<double> quiet_nights(std::size_t nights, std::uint64_t seed = 1) {
  return nightly_series(NightNoise::kGaussian, seed, nights);
}

std::vector<double> scaled(std::vector<double> values, std::size_t begin, std::size_t end,
                           double ratio) {
  for (std::size_t at = begin; at < std::min(end, values.size()); ++at) values[at] *= ratio;
  return values;
}

std::vector<Shift> confirmed(std::span<const double> values) {
  std::vector<Shift> shifts = find_noisy_shifts(values);
  std::erase_if(shifts, [](const Shift& it) { return it.suspect; });
  return shifts;
}

std::ptrdiff_t standing_rises(const std::vector<Shift>& shifts) {
  return std::ranges::count_if(shifts, [](const Shift& it) {
    return it.moves_level() && it.rose() && !it.gone && !it.suspect;
  });
}

// With 0.5% of noise up to night 60, and `factor` times that from then on.
std::vector<double> noisier_nights(std::uint64_t seed, double factor) {
  std::vector<double> values = quiet_nights(120, seed);
  for (std::size_t at = 0; at < values.size(); ++at) {
    values[at] = 100 + (values[at] - 100) / 4 * (at < 60 ? 1 : factor);
  }
  return values;
}

TEST(ExactShifts, EveryChangeIsRaisedOnItsFirstNight) {
  const std::vector<Shift> shifts = find_exact_shifts(std::vector<double>{7, 7, 8, 8, 6});
  ASSERT_THAT(shifts, SizeIs(2));
  EXPECT_EQ(shifts[0].raised, 2);
  EXPECT_EQ(shifts[0].after, 8);
  EXPECT_TRUE(shifts[0].gone);
  EXPECT_EQ(shifts[1].start, 4);
  EXPECT_FALSE(shifts[1].gone);
}

TEST(ExactShifts, AChangePartlyGivenBackStillStands) {
  EXPECT_FALSE(find_exact_shifts(std::vector<double>{100, 110, 101}).front().gone);
}

TEST(ExactShifts, ACountLooksExactAndAFlickeringTimerDoesNot) {
  EXPECT_TRUE(looks_exact(std::vector<double>{9, 9, 9, 9, 9, 10}));
  EXPECT_TRUE(looks_exact(std::vector<double>{9, 9, 9, 9, 9, 9, 10, 9, 9, 9, 11}));
  EXPECT_FALSE(looks_exact(std::vector<double>{9, 9, 10}));
  EXPECT_FALSE(looks_exact(nightly_series(NightNoise::kCoarse, 1, 60)));
  EXPECT_FALSE(looks_exact(quiet_nights(60)));
}

TEST(ExactShifts, AWildPointClosesNothingAndItsEndIsNoNews) {
  std::vector<double> values = {100, 100, 100, 100, 100, 110, 110, 110, 0};
  for (int night = 0; night < 3; ++night, values.push_back(110)) {
    ASSERT_TRUE(looks_exact(values));
    EXPECT_EQ(standing_rises(find_exact_shifts(values)), 1);
    EXPECT_FALSE(find_exact_shifts(values).at(0).gone);
  }
  EXPECT_TRUE(find_exact_shifts(std::vector<double>{100, 110, 20, 20}).at(0).gone);
  EXPECT_TRUE(find_exact_shifts(std::vector<double>{0, 1, 1, 0}).at(0).gone);
}

TEST(ExactShifts, WhatMayBeATimersTickIsSuspectUntilTheSeriesHasStoodStillForLong) {
  const auto is_suspect = [](std::size_t still, double to, std::size_t held) {
    std::vector<double> values(still, 100);
    values.insert(values.end(), held, to);
    return find_seemingly_exact_shifts(values).at(0).suspect;
  };
  EXPECT_TRUE(is_suspect(6, 102, 1));
  EXPECT_FALSE(is_suspect(6, 102, 4));
  EXPECT_FALSE(is_suspect(10, 102, 1));
  EXPECT_FALSE(is_suspect(6, 120, 1));
  EXPECT_FALSE(is_suspect(6, 100.1, 1));
  EXPECT_FALSE(looks_exact(std::vector<double>{100, 100, 100, 100, 100, 100, 102, 100}));
}

TEST(NoisyShifts, AGrossChangeIsSuspectFromItsFirstNightUntilItIsConfirmedOrOver) {
  for (const std::size_t start : {3U, 7U, 60U}) {
    const std::vector<Shift> shifts =
        find_noisy_shifts(scaled(quiet_nights(start + 1), start, 99, 10));
    ASSERT_THAT(shifts, SizeIs(1)) << start;
    EXPECT_TRUE(shifts[0].suspect);
    EXPECT_EQ(shifts[0].start, start);
    EXPECT_THAT(find_noisy_shifts(scaled(quiet_nights(start + 2), start, start + 1, 10)),
                IsEmpty());
    for (std::size_t end = start + 2; end <= start + 12; ++end) {
      const std::vector<Shift> later = find_noisy_shifts(scaled(quiet_nights(end), start, 99, 10));
      ASSERT_THAT(later, SizeIs(1)) << start << " to " << end;
      EXPECT_EQ(later[0].start, start);
    }
  }
  EXPECT_THAT(find_noisy_shifts(scaled(quiet_nights(41), 40, 99, 1.05)), IsEmpty());
}

TEST(NoisyShifts, AGrossStepAmongTheFirstPointsIsFoundAndAWildFirstPointIsNot) {
  for (std::size_t start = 2; start < kLeastBaseline; ++start) {
    for (const std::size_t nights : {kLeastNoisyPoints, std::size_t{60}}) {
      const std::vector<Shift> shifts =
          confirmed(scaled(quiet_nights(nights, start), start, 99, 1.5));
      ASSERT_THAT(shifts, SizeIs(1)) << start;
      EXPECT_EQ(shifts[0].start, start);
      EXPECT_FALSE(shifts[0].gone);
    }
  }
  EXPECT_THAT(confirmed(scaled(quiet_nights(30), 0, 1, 0.5)), IsEmpty());
}

TEST(NoisyShifts, AnotherChangeAmongTheFirstPointsHidesNoGrossStep) {
  const std::vector<double> tripled = scaled(quiet_nights(40), 7, 40, 3);
  // An earlier step, a night half way, and two slow first nights.
  EXPECT_EQ(standing_rises(confirmed(scaled(tripled, 3, 40, 2))), 1);
  EXPECT_EQ(standing_rises(confirmed(scaled(tripled, 6, 7, 1.7))), 1);
  EXPECT_EQ(standing_rises(confirmed(scaled(tripled, 0, 2, 9))), 1);
  EXPECT_THAT(confirmed(scaled(scaled(quiet_nights(40), 0, 2, 0.5), 0, 1, 0.2)), IsEmpty());
}

TEST(NoisyShifts, RepetitionsShowTheNoiseOfAShortSeries) {
  const std::vector<double> values = {100, 101, 150, 151, 149};
  EXPECT_EQ(standing_rises(find_noisy_shifts(values)), 0);
  EXPECT_EQ(standing_rises(find_noisy_shifts(values, 0.01, std::vector(5, 1.0))), 1);
  EXPECT_THAT(find_noisy_shifts(values, 0.01, std::vector(5, 30.0)), IsEmpty());
  EXPECT_THAT(find_noisy_shifts(std::vector{100.0, 200.0}), IsEmpty());
  EXPECT_TRUE(
      find_noisy_shifts(std::vector{100.0, 200.0}, 0.01, std::vector(2, 1.0)).at(0).suspect);
}

TEST(NoisyShifts, OneWildPointAnywhereLeavesARegressionStanding) {
  for (std::size_t at = 45; at < 70; at += 3) {
    for (const double wild : {0.0, 0.8, 50.0}) {
      for (const std::size_t end : {at + 1, std::size_t{72}}) {
        const std::vector<double> values =
            scaled(scaled(quiet_nights(end), 40, 99, 1.25), at, at + 1, wild);
        EXPECT_EQ(standing_rises(find_noisy_shifts(values)), 1) << wild << " at " << at;
      }
    }
  }
}

TEST(NoisyShifts, MoreNoiseAtTheSameLevelIsReportedAsThat) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    const std::vector<Shift> shifts = confirmed(noisier_nights(seed, 6));
    EXPECT_EQ(standing_rises(shifts), 0) << seed;
    const auto rise = std::ranges::find(shifts, ShiftKind::kNoise, &Shift::kind);
    ASSERT_NE(rise, shifts.end()) << seed;
    EXPECT_NEAR(static_cast<double>(rise->start), 60, 12) << seed;
    EXPECT_GT(rise->deviation_after, 3 * rise->deviation) << seed;
    EXPECT_FALSE(rise->gone);
  }
}

TEST(NoisyShifts, MoreNoiseHidesNoStepThatComesWithItOrAfterIt) {
  for (const std::size_t start : {60U, 66U, 100U}) {
    for (std::uint64_t seed = 1; seed <= 5; ++seed) {
      EXPECT_EQ(standing_rises(confirmed(scaled(noisier_nights(seed, 6), start, 120, 1.15))), 1)
          << seed << " from " << start;
    }
  }
}

TEST(NoisyShifts, AlternationIsNoRegressionUntilItSettlesOnTheWorseLevel) {
  std::vector<double> values = noisier_nights(1, 1);
  for (std::size_t at = 50; at < 90; at += 2) values[at] *= 1.1;
  const std::vector<Shift> shifts = confirmed({values.data(), 90});
  ASSERT_THAT(shifts, SizeIs(1));
  EXPECT_EQ(shifts[0].kind, ShiftKind::kAlternation);
  EXPECT_NEAR(shifts[0].after, 110, 1);
  EXPECT_FALSE(shifts[0].gone);
  ASSERT_THAT(confirmed(values), SizeIs(1));
  EXPECT_TRUE(confirmed(values)[0].gone);
  EXPECT_EQ(standing_rises(confirmed(scaled(values, 90, 120, 1.1))), 1);
  EXPECT_EQ(standing_rises(confirmed(scaled(values, 90, 120, 1.5))), 1);
}

TEST(NoisyShifts, ASteepClimbIsARegressionAndNoNoise) {
  std::vector<double> values = noisier_nights(1, 1);
  for (std::size_t at = 60; at < values.size(); ++at) values[at] *= std::pow(1.03, at - 60);
  const std::vector<Shift> shifts = confirmed(values);
  EXPECT_GE(standing_rises(shifts), 1);
  EXPECT_TRUE(std::ranges::all_of(shifts, &Shift::moves_level));
}

TEST(NoisyShifts, ADateInDoubtComesWithARangeThatHoldsTheStep) {
  int held = 0;
  int exact = 0;
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    for (const Shift& it : confirmed(scaled(quiet_nights(80, seed), 60, 80, 1.06))) {
      held += it.start - it.maybe_earlier <= 60 && it.start + it.maybe_later >= 60 ? 1 : 0;
      exact += it.start == 60 ? 1 : 0;
    }
  }
  EXPECT_GE(held, 95);
  EXPECT_LT(exact, held);
  const Shift gross = confirmed(scaled(quiet_nights(80), 60, 80, 1.5)).at(0);
  EXPECT_EQ(gross.maybe_earlier + gross.maybe_later, 0);
}

TEST(NoisyShifts, AStepIsDatedAndSized) {
  for (const double ratio : {1.15, 0.85, 30.0}) {
    const std::vector<Shift> shifts = find_noisy_shifts(scaled(quiet_nights(90), 60, 90, ratio));
    ASSERT_THAT(shifts, SizeIs(1));
    EXPECT_EQ(shifts[0].kind, ShiftKind::kStep);
    EXPECT_EQ(shifts[0].start, 60);
    EXPECT_NEAR(shifts[0].after / shifts[0].before / ratio, 1, 0.02);
    EXPECT_NEAR(shifts[0].deviation, 2, 0.6);
    EXPECT_FALSE(shifts[0].gone);
  }
}

TEST(NoisyShifts, AGrossStepIsFoundAfterTheShortestBaseline) {
  EXPECT_THAT(find_noisy_shifts(scaled(quiet_nights(kLeastNoisyPoints), kLeastBaseline, 99, 1.5)),
              SizeIs(1));
}

TEST(NoisyShifts, TwoSpikesInARowAndAFailedRunAreNoStep) {
  std::vector<double> values = scaled(quiet_nights(70), 68, 70, 1.6);
  values[30] = 0;
  EXPECT_THAT(confirmed(values), IsEmpty());
}

TEST(NoisyShifts, ModesFarApartAndACoarseTimerAreNoStep) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    EXPECT_THAT(confirmed(nightly_series(NightNoise::kFarModes, seed, 150)), IsEmpty());
    EXPECT_THAT(confirmed(nightly_series(NightNoise::kCoarse, seed, 150)), IsEmpty());
  }
}

TEST(NoisyShifts, AStepThatWentAwayIsGone) {
  const std::vector<Shift> shifts = find_noisy_shifts(scaled(quiet_nights(85), 60, 75, 1.2));
  ASSERT_THAT(shifts, SizeIs(2));
  EXPECT_TRUE(shifts[0].gone);
  EXPECT_EQ(shifts[1].start, 75);
}

TEST(NoisyShifts, TheEndOfABriefDipIsNoRegression) {
  const std::vector<Shift> shifts = find_noisy_shifts(scaled(quiet_nights(85), 60, 65, 0.8));
  ASSERT_THAT(shifts, SizeIs(2));
  EXPECT_TRUE(shifts[1].gone);
}

TEST(NoisyShifts, ARegressionMendedForAFewNightsStillStands) {
  for (const std::size_t first : {30U, 55U}) {
    const std::vector<double> values =
        scaled(scaled(quiet_nights(90), first, 60, 1.3), 66, 90, 1.3);
    const std::vector<Shift> shifts = find_noisy_shifts(values);
    ASSERT_THAT(shifts, SizeIs(3));
    EXPECT_EQ(std::ranges::count_if(shifts, [](const Shift& it) { return it.rose() && !it.gone; }),
              1);
  }
}

TEST(NoisyShifts, WhatABriefTripLeavesBehindStandsAtItsOwnSize) {
  for (const double trip : {0.0, 0.1, 10.0}) {
    for (const double left : {0.88, 1.12}) {
      std::vector<Shift> shifts =
          find_noisy_shifts(scaled(scaled(quiet_nights(100), 60, 65, trip), 65, 100, left));
      std::erase_if(shifts, [](const Shift& it) { return it.gone; });
      ASSERT_THAT(shifts, SizeIs(1)) << trip << " then " << left;
      EXPECT_NEAR(shifts[0].after / shifts[0].before, left, 0.03) << trip;
    }
  }
}

TEST(NoisyShifts, ATenfoldRegressionMendedAllButATenthStillStands) {
  const std::vector<double> values = scaled(scaled(quiet_nights(120), 50, 80, 10), 80, 120, 1.12);
  EXPECT_FALSE(find_noisy_shifts(values).at(0).gone);
}

TEST(NoisyShifts, LosingALastingGainIsARegression) {
  const std::vector<Shift> shifts = find_noisy_shifts(scaled(quiet_nights(95), 40, 80, 0.8));
  ASSERT_THAT(shifts, SizeIs(2));
  EXPECT_FALSE(shifts[1].gone);
}

TEST(NoisyShifts, AStepHalfGivenBackStillStands) {
  const std::vector<double> values = scaled(scaled(quiet_nights(110), 50, 110, 1.15), 50, 80, 1.15);
  EXPECT_FALSE(find_noisy_shifts(values).at(0).gone);
}

TEST(NoisyShifts, ADriftOfATenthOfTheNoiseInFourNightsIsCaught) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    std::vector<double> values = quiet_nights(200, seed);
    for (std::size_t at = 50; at < values.size(); ++at)
      values[at] *= 1 + 0.0005 * static_cast<double>(at - 50);
    const std::vector<Shift> shifts = find_noisy_shifts(values);
    EXPECT_TRUE(std::ranges::any_of(shifts, [](const Shift& it) { return it.rose() && !it.gone; }))
        << seed;
    EXPECT_LE(shifts.size(), 3) << seed;
  }
}

TEST(NoisyShifts, ASteadyDriftIsNamedAsOne) {
  std::vector<double> values = quiet_nights(300);
  for (std::size_t at = 0; at < values.size(); ++at)
    values[at] *= 1 + 0.0005 * static_cast<double>(at);
  EXPECT_GE(std::ranges::count(find_noisy_shifts(values), ShiftKind::kDrift, &Shift::kind), 1);
}

TEST(NoisyShifts, ADriftReachesToWhereTheSeriesIsNow) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    std::vector<double> values = quiet_nights(120, seed);
    for (std::size_t at = 0; at < values.size(); ++at)
      values[at] *= 1 + 0.001 * static_cast<double>(at);
    const Shift last = find_noisy_shifts(values).back();
    if (last.kind == ShiftKind::kDrift) {
      EXPECT_NEAR(last.after, 111.3, 2) << seed;
    }
  }
}

TEST(NoisyShifts, AStepBelowTheLeastShiftIsPassedOver) {
  const std::vector<double> values = scaled(quiet_nights(90), 60, 90, 1.1);
  EXPECT_THAT(find_noisy_shifts(values, 0.05), SizeIs(1));
  EXPECT_THAT(find_noisy_shifts(values, 0.2), IsEmpty());
}

TEST(NoisyShifts, ASeriesAroundOrBelowZeroHasStepsToo) {
  std::vector<double> values = scaled(quiet_nights(80), 60, 80, 1.2);
  for (double& value : values) value -= 100;
  ASSERT_THAT(find_noisy_shifts(values), SizeIs(1));
  EXPECT_NEAR(find_noisy_shifts(values)[0].after, 20, 2);

  std::vector<double> zeros(30, 0);
  EXPECT_THAT(find_noisy_shifts(zeros), IsEmpty());
  zeros.insert(zeros.end(), 4, 3);
  EXPECT_EQ(find_noisy_shifts(zeros).at(0).start, 30);
}

TEST(NoisyShifts, TheUnitMakesNoDifference) {
  const std::vector<double> values = nightly_series(NightNoise::kSpikes, 3, 90, 60, 1.08);
  for (const double unit : {1e-9, 1e15}) {
    EXPECT_EQ(find_noisy_shifts(scaled(values, 0, 90, unit)).at(0).raised,
              find_noisy_shifts(values).at(0).raised);
  }
}

TEST(NoisyShifts, LaterNightsDoNotMoveTheNightOnWhichAStepWasRaised) {
  const std::vector<double> values = nightly_series(NightNoise::kTwoModes, 2, 120, 60, 1.06);
  const Shift last = find_noisy_shifts(values).at(0);
  EXPECT_THAT(confirmed({values.data(), last.raised}), IsEmpty());
  EXPECT_EQ(find_noisy_shifts({values.data(), last.raised + 1}).at(0).start, last.start);
}

// Too few series to hold the targets, which the nightly suite does; enough to see a broken
// detector.
TEST(NightlyReplay, ASmallReplayFindsNearlyAllStepsWithFewFalseAlerts) {
  const ReplayScore score = replay_nights(kTargetNoises, 5'000'000, 60);
  publish_figure("false alerts in 1,000 series-nights, seeded", score.false_per_thousand());
  publish_figure("share of 6% steps found, seeded", score.found_share());
  EXPECT_LE(score.false_per_thousand(), 1);
  EXPECT_GE(score.found_share(), 0.9);
  EXPECT_LE(median(score.delays), 5);
}

TEST(NightlyReplay, StepsThatAreNotThereAreNotFound) {
  EXPECT_EQ(replay_nights(kTargetNoises, 5'000'000, 4, 1.0001).found, 0);
}

}  // namespace
}  // namespace perfrig::harness
