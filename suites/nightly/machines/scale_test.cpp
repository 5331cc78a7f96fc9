// How the time to show a machine grows with its CPUs, for each form of snapshot.
#include <algorithm>

#include "harness/snapshots/capture.h"
#include "harness/snapshots/generator.h"
#include "harness/system/files.h"
#include "suites/support/figures.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

// The least CPU time of a few runs, which other work disturbs less than wall time.
double seconds_to_show(const std::string& name, int cores) {
  const ScratchFolder scratch;
  save_snapshot(generate_machine({.packages = 2, .cores = cores / 2, .threads = 2}),
                scratch / name);
  std::chrono::duration<double> least = std::chrono::hours(1);
  for (int run = 0; run < 5; ++run) {
    const Finished shown = run_perfrig({"machine", "show", scratch / name});
    EXPECT_THAT(shown.out, testing::ContainsRegex("cores +" + std::to_string(cores)));
    least = std::min<std::chrono::duration<double>>(least, shown.cpu);
  }
  return least.count();
}

TEST(MachineScale, TheLargestMachineLoadsInTwoSecondsAndTimeIsAboutLinear) {
  for (const std::string name : {"text", "archive.tar.gz", "folder/"}) {
    const double small = seconds_to_show(name, 410);
    const double large = seconds_to_show(name, 4096);
    publish_figure("seconds to show 8,192 CPUs from " + name + ", host", large);
    publish_figure("8,192 against 820 CPUs from " + name + ", host", large / small);
    EXPECT_LT(large, 2) << name;
    // Quadratic growth would give 100.
    EXPECT_LT(large / small, 15) << name;
  }
}

}  // namespace
}  // namespace perfrig::harness
