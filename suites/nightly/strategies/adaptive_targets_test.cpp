// The figures of docs/comparing.md, as ratios within one run on two CPUs.
#include <fmt/format.h>

#include "harness/compare/report/sweep_parts.h"
#include "harness/report/text_format.h"
#include "harness/statistics/robust.h"
#include "suites/support/figures.h"
#include "suites/support/floor.h"
#include "suites/support/runs.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

TEST(AdaptiveTargets, BeatsAffinityAndIsNeverFarFromTheBest) {
  SKIP_WITHOUT_CPU_WIDE(2);
  if (!PERFRIG_RELEASE_BUILD) GTEST_SKIP() << "times are judged in the release build only";
  const harness::Run run = run_of(run_perfrig({"compare", "--on", "host", "--cpus", "2", "--events",
                                               "4,64,640", "--load", "idle,busy", "--json", "-"}));
  const RowIndex rows(run);
  const auto total = [&](const Scenario& scenario, const Side& side, const Quantity& metric) {
    return rows.value(scenario.key(side, Phase::kTotal, metric)).value();
  };
  ASSERT_GE(rows.scenarios().size(), 6);
  for (const Scenario& scenario : rows.scenarios()) {
    double best = total(scenario, {"naive"}, Quantity::kTime);
    for (const char* other : {"affinity", "workers"})
      best = std::min(best, total(scenario, {other}, Quantity::kTime));
    const double ratio = total(scenario, {"adaptive"}, Quantity::kTime) / best;
    EXPECT_LE(ratio, 1.25) << label(scenario);
    publish_figure(fmt::format("adaptive over the best other, host, {}", label(scenario)), ratio);
  }
  const Scenario& idle = *largest_scenario(rows, Place::kHost);
  const double affinity = total(idle, {"affinity"}, Quantity::kTime);
  EXPECT_GE(affinity / total(idle, {"adaptive", true}, Quantity::kTime), 1.5);
  EXPECT_LE(total(idle, {"adaptive"}, Quantity::kIpis),
            0.02 * total(idle, {"naive"}, Quantity::kIpis));
}

// How far merging beats `affinity` depends on the processor. The floor is the same kernel's own
// cost.
TEST(AdaptiveTargets, StaysNearTheFloor) {
  SKIP_WITHOUT_CPU_WIDE(2);
  if (!PERFRIG_RELEASE_BUILD) GTEST_SKIP() << "times are judged in the release build only";
  const double ratio = median(adaptive_against_floor(640, 31).merged);
  publish_figure("adaptive over the floor, host, 640 events", ratio);
  EXPECT_LE(ratio, 1.5);
}

}  // namespace
}  // namespace perfrig::harness
