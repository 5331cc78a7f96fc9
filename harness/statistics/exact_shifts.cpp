#include <algorithm>
#include <limits>

#include "harness/statistics/shifts.h"

namespace perfrig::harness {

bool looks_exact(std::span<const double> values) {
  constexpr std::size_t kLeastStillRun = 5;
  // A coarse timer stands still too, but keeps flickering between two values.
  constexpr std::size_t kPointsPerReversal = 25;
  std::size_t run = 1;
  std::size_t longest = 1;
  std::size_t changes = 0;
  std::size_t reversals = 0;
  bool rising = false;
  for (std::size_t i = 1; i + 1 < values.size(); ++i) {
    if (values[i] == values[i - 1]) {
      longest = std::max(longest, ++run);
      continue;
    }
    run = 1;
    const bool rose = values[i] > values[i - 1];
    if (changes++ > 0 && rose != rising) ++reversals;
    rising = rose;
  }
  return longest >= kLeastStillRun && 2 * changes + 6 * reversals < values.size() &&
         reversals <= 2 + values.size() / kPointsPerReversal;
}

std::vector<Shift> find_exact_shifts(std::span<const double> values) {
  std::vector<Shift> shifts;
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -lowest;
  for (std::size_t i = values.size(); i-- > 1;) {
    lowest = std::min(lowest, values[i]);
    highest = std::max(highest, values[i]);
    const double before = values[i - 1];
    if (values[i] == before) continue;
    shifts.push_back({.kind = ShiftKind::kExact,
                      .start = i,
                      .raised = i,
                      .before = before,
                      .after = values[i],
                      .gone = values[i] > before ? lowest <= before : highest >= before});
  }
  std::ranges::reverse(shifts);
  return shifts;
}

}  // namespace perfrig::harness
