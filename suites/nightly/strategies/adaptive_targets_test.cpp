// The figures of docs/comparing.md, as ratios within one run on two CPUs.
#include <fmt/core.h>

#include "harness/report/sweep_view.h"
#include "suites/support/figures.h"
#include "suites/support/runs.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

TEST(AdaptiveTargets, BeatsAffinityAndIsNeverFarFromTheBest) {
  SKIP_WITHOUT_CPU_WIDE(2);
  if (!PERFRIG_RELEASE_BUILD) GTEST_SKIP() << "times are judged in the release build only";
  const harness::Run run = run_of(run_perfrig({"compare", "--on", "host", "--cpus", "2", "--events",
                                               "4,64,640", "--load", "idle,busy", "--json", "-"}));
  const SweepView view(run);
  const auto total = [&](const SweepPlace& place, const SweepSide& side, const char* metric) {
    return view.value(place, side, "total", metric).value();
  };
  for (const SweepPlace& place : view.places()) {
    double best = total(place, {"naive"}, "time_ns");
    for (const char* other : {"affinity", "workers"})
      best = std::min(best, total(place, {other}, "time_ns"));
    const double ratio = total(place, {"adaptive"}, "time_ns") / best;
    EXPECT_LE(ratio, 1.25) << place.label();
    publish_figure(fmt::format("adaptive over the best other, host, {}", place.label()), ratio);
  }
  const SweepPlace& idle = *view.largest(Source::kHost);
  const double affinity = total(idle, {"affinity"}, "time_ns");
  EXPECT_GE(affinity / total(idle, {"adaptive"}, "time_ns"), 15);
  EXPECT_GE(affinity / total(idle, {"adaptive", true}, "time_ns"), 1.5);
  EXPECT_LE(total(idle, {"adaptive"}, "ipis"), 0.02 * total(idle, {"naive"}, "ipis"));
}

}  // namespace
}  // namespace perfrig::harness
