#include "harness/statistics/interval.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "harness/statistics/judge.h"
#include "harness/statistics/robust.h"
#include "harness/statistics/sequential.h"
#include "perfrig/support/error.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using Values = std::vector<double>;

Values counting_from_one(std::size_t count) {
  Values values(count);
  std::iota(values.begin(), values.end(), 1);
  return values;
}

// Skewed and heavy-tailed, with a median of 1.
Values skewed_ratios(std::size_t count, std::mt19937_64& random) {
  Values values(count);
  for (double& value : values) {
    const double z = std::normal_distribution()(random);
    value = std::exp(z > 0 ? z * z * z / 4 : z / 50);
  }
  return values;
}

bool misses(const RatioEstimate& estimate, double truth) {
  return (*estimate.interval)[0] > truth || (*estimate.interval)[1] < truth;
}

TEST(Robust, AnOutlierDoesNotMoveTheMedian) {
  EXPECT_EQ(median(Values{3, 1e300, 1}), 3);
  EXPECT_EQ(median(Values{4, 1, 1e300, 2}), 3);
  EXPECT_THROW(median(Values{}), Error);
}

TEST(PairedRatio, RanksAreThoseOfTheSignTestsTables) {
  EXPECT_EQ(median_rank(5, 0.05), 0);
  EXPECT_EQ(median_rank(6, 0.05), 1);
  EXPECT_EQ(median_rank(20, 0.05), 6);
  EXPECT_EQ(median_rank(100, 0.05), 40);
  EXPECT_EQ(median_rank(100, 0.01), 37);
  EXPECT_EQ(median_rank(10'000, 0.05), 4902);
  EXPECT_THROW(median_rank(10, 0), Error);
}

TEST(PairedRatio, HasNoIntervalBelowTheLeastNumberOfPairs) {
  ASSERT_EQ(least_pairs(0.01), 8);
  EXPECT_EQ(least_pairs(0.01, 1), 12);
  const RatioEstimate few = paired_ratio(counting_from_one(7), Values(7, 2), 0.01);
  EXPECT_EQ(few.ratio, 2);
  EXPECT_FALSE(few.interval);
  EXPECT_EQ(paired_ratio(counting_from_one(8), Values(8, 2), 0.01).interval, (Bounds{0.5, 4}));
  EXPECT_FALSE(paired_ratio({}, {}, 0.01).ratio);
  EXPECT_THROW(paired_ratio(Values{1}, Values{1, 2}, 0.01), Error);
}

TEST(PairedRatio, ZerosGiveNothingInfinite) {
  EXPECT_EQ(paired_ratio(Values(9, 0), Values(9, 0), 0.01).interval, (Bounds{1, 1}));
  const RatioEstimate from_nothing = paired_ratio(Values(9, 5), Values(9, 0), 0.01);
  EXPECT_FALSE(from_nothing.ratio);
  EXPECT_FALSE(from_nothing.interval);
}

TEST(PairedRatio, HoldsItsRateOnSkewedNoise) {
  std::mt19937_64 random(1);
  int wrong = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    wrong += misses(paired_ratio(skewed_ratios(20, random), Values(20, 1), 0.05), 1) ? 1 : 0;
  }
  // The exact rate at rank 6 of 20 is 4.1%.
  EXPECT_NEAR(wrong, 83, 30);
}

TEST(RatioOfRatios, EqualsTheListedQuotientsAtMannWhitneysRank) {
  struct Case {
    std::size_t n, m, rank;
    double rate;
  };
  // One more than the critical values of U in the published tables.
  std::mt19937_64 random(2);
  for (const Case& c : {Case{10, 10, 24, 0.05}, {5, 8, 7, 0.05}, {20, 20, 106, 0.01}}) {
    const Values a = skewed_ratios(c.n, random);
    const Values b = skewed_ratios(c.m, random);
    Values quotients;
    for (const double x : a) {
      for (const double y : b) quotients.push_back(x / y);
    }
    const RatioEstimate estimate = ratio_of_ratios(a, b, c.rate);
    EXPECT_EQ(estimate.ratio, median(quotients));
    EXPECT_EQ(estimate.interval, bounds_at_rank(quotients, c.rank));
  }
}

TEST(RatioOfRatios, HasNoIntervalForTooFew) {
  EXPECT_FALSE(ratio_of_ratios(Values{1, 2, 3}, Values{1, 2, 3}, 0.05).interval);
  EXPECT_FALSE(ratio_of_ratios({}, Values{1}, 0.05).ratio);
}

TEST(RatioOfRatios, HoldsItsRateOnLargeSets) {
  std::mt19937_64 random(3);
  int wrong = 0;
  for (int trial = 0; trial < 300; ++trial) {
    Values worse = skewed_ratios(60, random);
    for (double& ratio : worse) ratio *= 1.2;
    wrong += misses(ratio_of_ratios(worse, skewed_ratios(45, random), 0.1), 1.2) ? 1 : 0;
  }
  EXPECT_NEAR(wrong, 30, 16);
}

TEST(Judge, NeedsTheWholeIntervalPastAThreshold) {
  EXPECT_EQ(judge(Bounds{1.021, 1.3}), Outcome::kRegressed);
  EXPECT_EQ(judge(Bounds{1.019, 1.3}), Outcome::kInconclusive);
  EXPECT_EQ(judge(Bounds{1.019, 1.049}), Outcome::kUnchanged);
  EXPECT_EQ(judge(Bounds{0.99, 1.051}), Outcome::kInconclusive);
  EXPECT_EQ(judge(Bounds{0.9, 1.0}), Outcome::kInconclusive);
  EXPECT_EQ(judge(Bounds{0.5, 0.98}), Outcome::kImproved);
  EXPECT_EQ(judge(std::nullopt), Outcome::kInconclusive);
  EXPECT_EQ(judge(Bounds{1.08, 1.12}, thresholds_for(0.1)), Outcome::kUnchanged);
  EXPECT_EQ(thresholds_for(0).unchanged, 0.05);
}

TEST(Judge, ExactCountsHaveNoThreshold) {
  EXPECT_EQ(judge_exact(1'000'001, 1'000'000), Outcome::kRegressed);
  EXPECT_EQ(judge_exact(0, 1), Outcome::kImproved);
  EXPECT_EQ(judge_exact(7, 7), Outcome::kUnchanged);
}

TEST(Judge, DetectableChangeWouldJustBeRegressed) {
  EXPECT_NEAR(*detectable_change({1, Bounds{1 / 1.1, 1.1}}, {}), 0.122, 1e-9);
  EXPECT_FALSE(detectable_change({1, Bounds{0, 2}}, {}));
  EXPECT_FALSE(detectable_change({}, {}));
}

// The chance that a fair coin's count of heads is ever below `rank(tosses)`.
template <typename Rank>
double chance_of_ever_being_wrong(std::size_t tosses, Rank rank) {
  Values chances = {1};
  for (std::size_t toss = 1; toss <= tosses; ++toss) {
    Values next(toss + 1);
    for (std::size_t heads = rank(toss); heads <= toss; ++heads) {
      next[heads] =
          (heads < toss ? chances[heads] : 0) / 2 + (heads > 0 ? chances[heads - 1] : 0) / 2;
    }
    chances = next;
  }
  return 1 - std::accumulate(chances.begin(), chances.end(), 0.0);
}

TEST(SequentialRanks, SpendNearlyAllOfTheRateAndNoMore) {
  for (const double rate : {0.1, 0.002, 1e-5}) {
    SequentialRanks ranks(rate);
    const double wrong = chance_of_ever_being_wrong(1000, [&](auto n) { return ranks.rank(n); });
    EXPECT_LE(wrong, rate / 2);
    EXPECT_GE(wrong, 0.85 * rate / 2);
  }
  EXPECT_THROW(SequentialRanks(1), Error);
}

TEST(SequentialRanks, FixedRanksWouldBreakTheRateUnderRepeatedLooks) {
  EXPECT_GT(chance_of_ever_being_wrong(1000, [](auto n) { return median_rank(n, 0.002); }), 0.01);
}

TEST(SequentialRanks, CostTwoPairsMoreThanOneLook) {
  EXPECT_EQ(SequentialRanks(0.002).least_count(), least_pairs(0.002) + 2);
}

}  // namespace
}  // namespace perfrig::harness
