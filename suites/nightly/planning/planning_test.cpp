// How long planning takes. It is a program of its own because tests are not optimised: one that
// used the JSON library would lend its slow copy of the parser to lib/.
#include <ctime>

#include "perfrig/support/text.h"
#include "suites/support/metric_models.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

// Cascade Lake has the largest files, and the others have the most metrics on one kind of core.
TEST(LinuxMetricsCost, TheLargestModelsLoadAndPlanEverythingWithin200Milliseconds) {
  const Finished found =
      run_command({.arguments = {source_path("scripts/fetch-metrics"), "--cached", "6.12"}});
  if (!found.ok()) GTEST_SKIP() << "needs scripts/fetch-metrics 6.12";
  const std::string arch(trim(found.out));
  const MemorySysfs sysfs = intel_server_pmus(8);
  for (const char* name : {"cascadelakex", "icelakex", "sapphirerapids"}) {
    const std::clock_t start = std::clock();
    EventCatalogue catalogue(sysfs);
    EventList list;
    const auto bound =
        plan_metrics(load_metrics(arch + "/x86/" + name), "all", {}, catalogue, list);
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    EXPECT_GT(bound.size(), 250) << name;
    EXPECT_TRUE(!PERFRIG_RELEASE_BUILD || seconds < 0.2) << name << " took " << seconds << " s";
  }
  if (!PERFRIG_RELEASE_BUILD)
    GTEST_SKIP() << "they were planned, but only a release build is timed";
}

}  // namespace
}  // namespace perfrig::harness
