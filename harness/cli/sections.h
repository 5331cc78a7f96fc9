// Every command's part of the report. Any run file can be redrawn, so each run meets them all.
#pragma once

#include <array>

#include "harness/check/fleet/section.h"
#include "harness/check/section.h"
#include "harness/compare/report/sections.h"
#include "harness/report/describe.h"
#include "harness/sim/serve/section.h"
#include "harness/stat/metrics/section.h"
#include "harness/track/bisect/section.h"
#include "harness/track/report/history_section.h"

namespace perfrig::harness {

inline Document describe(const Run& run) {
  if (run.fleet) return describe(run, std::to_array<DescribeSection>({describe_fleet}));
  // Findings of one tone appear in this order.
  static constexpr auto kSections = std::to_array<DescribeSection>({
      describe_sweep_baseline,
      describe_checks,
      describe_capabilities,
      describe_sweep,
      describe_break_even,
      describe_metrics,
      describe_machine,
      describe_commands,
      describe_simulation,
      describe_history,
      describe_bisection,
  });
  return describe(run, kSections);
}

}  // namespace perfrig::harness
