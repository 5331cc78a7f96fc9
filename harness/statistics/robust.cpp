#include "harness/statistics/robust.h"

#include <algorithm>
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

}  // namespace perfrig::harness
