// Two sides of one scenario, as the findings set them beside each other.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "harness/report/document.h"
#include "harness/results/row_index.h"

namespace perfrig::harness {

struct Contrast {
  const RowIndex& rows;
  const Scenario& scenario;
  Side before;
  Side after;

  std::optional<std::array<double, 2>> both(Phase phase, const Quantity& metric) const;
  const Verdict* time(Phase phase) const;
  Table by_phase() const;
};

// "On the host (2 CPUs, 640 events)".
std::string lead_for(const Scenario& scenario);
// "is 1.30× as fast". It says faster or slower only where the verdict does.
std::string speed_in_words(const Verdict& verdict);

}  // namespace perfrig::harness
