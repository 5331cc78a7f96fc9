// A sample's centre and spread, in forms that a few outliers cannot move.
#pragma once

#include <span>

namespace perfrig::harness {

// The middle value, or the mean of the middle two. Throws Error for no values.
double median(std::span<const double> values);

// Times this, the median distance from the median estimates a normal deviation.
inline constexpr double kMadToDeviation = 1.4826;

}  // namespace perfrig::harness
