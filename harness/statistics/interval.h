// Intervals for ratios, from ranks alone, so that they hold whatever the shape of the noise.
//
// An `error_rate` is the chance that the interval misses the truth, half of it on each side. A
// caller that makes several comparisons divides its rate by their number.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace perfrig::harness {

// Low and high, both included.
using Bounds = std::array<double, 2>;

// What a division by 0 gives leaves a field absent, so both are always finite.
struct RatioEstimate {
  std::optional<double> ratio;
  // Also absent when the samples are too few for the error rate.
  std::optional<Bounds> interval;
};

// Each pair's `subject` / `against`, where 0/0 is 1 and x/0 is infinite. No sample may be negative.
std::vector<double> pair_ratios(std::span<const double> subject, std::span<const double> against);

// The median of the pairs' ratios, with the sign test's interval. It holds for a number of pairs
// that was fixed beforehand; sequential.h is for adding pairs until the answer is clear.
RatioEstimate paired_ratio(std::span<const double> subject, std::span<const double> against,
                           double error_rate);

// The fewest pairs for which paired_ratio() has an interval. It then spans all the ratios; to
// withstand `outliers` of them on each side takes more.
std::size_t least_pairs(double error_rate, std::size_t outliers = 0);

// By what factor the `ratios` exceed the independent `reference` ones: the median of all quotients
// (Hodges and Lehmann), with the Mann-Whitney interval. The sets may differ in size.
RatioEstimate ratio_of_ratios(std::span<const double> ratios, std::span<const double> reference,
                              double error_rate);

// The rank that bounds the median of `count` values at an error rate; 0 if they are too few.
std::size_t median_rank(std::size_t count, double error_rate);

// The `rank`th lowest and `rank`th highest value, counting from 1; absent for rank 0.
std::optional<Bounds> bounds_at_rank(std::span<const double> values, std::size_t rank);

// The median of `ratios` and their bounds at a rank.
RatioEstimate ratio_at_rank(std::span<const double> ratios, std::size_t rank);

}  // namespace perfrig::harness
