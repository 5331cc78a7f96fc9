// A sample's centre and spread, in forms that a few outliers cannot move.
#pragma once

#include <span>

namespace perfrig::harness {

// The middle value, or the mean of the middle two. Both functions throw Error for no values.
double median(std::span<const double> values);

// The median distance from the median. Times kMadToDeviation it estimates a normal deviation.
double median_absolute_deviation(std::span<const double> values);

inline constexpr double kMadToDeviation = 1.4826;

}  // namespace perfrig::harness
