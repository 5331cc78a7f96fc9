// The number of operations on a CPU at which moving there costs as much as interrupting it for
// each.
#pragma once

#include <optional>

#include "harness/results/key.h"

namespace perfrig::harness {

struct BreakEven {
  Place on = Place::kHost;
  int cpus = 0;
  Load load = Load::kIdle;
  // Absent unless the interval has both its ends.
  std::optional<double> operations;
  // The interval: the most operations at which moving was shown to lose, and the fewest from which
  // it was shown to win. Each is absent if there is no such count.
  std::optional<double> low;
  std::optional<double> high;
};

}  // namespace perfrig::harness
