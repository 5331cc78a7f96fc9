#include "harness/stats/robust.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "perfrig/support/error.h"

namespace perfrig::harness {

double median(std::span<const double> values) {
  if (values.empty()) throw Error("cannot take the median of no samples");
  std::vector<double> copy(values.begin(), values.end());
  const auto upper = copy.begin() + std::ssize(copy) / 2;
  std::nth_element(copy.begin(), upper, copy.end());
  if (copy.size() % 2 == 1) return *upper;
  return *std::max_element(copy.begin(), upper) / 2 + *upper / 2;
}

double median_absolute_deviation(std::span<const double> values) {
  const double centre = median(values);
  std::vector<double> distances;
  distances.reserve(values.size());
  for (const double value : values) distances.push_back(std::abs(value - centre));
  return median(distances);
}

}  // namespace perfrig::harness
