// Every metric file of Linux 6.12. PERFRIG_PMU_EVENTS names its tools/perf/pmu-events/arch, which
// scripts/fetch-metrics provides.
#include <cstdlib>
#include <filesystem>

#include "perfrig/metrics/entries.h"
#include "perfrig/support/error.h"
#include "suites/support/figures.h"
#include "suites/support/metric_models.h"
#include "suites/support/runs.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::ElementsAre;

class LinuxMetrics : public testing::Test {
 protected:
  void SetUp() override {
    const char* folder = std::getenv("PERFRIG_PMU_EVENTS");
    if (folder == nullptr || *folder == '\0') {
      GTEST_SKIP() << "PERFRIG_PMU_EVENTS is not set; scripts/fetch-metrics prints its value";
    }
    arch_ = folder;
  }

  std::string arch_;
};

TEST_F(LinuxMetrics, EveryFormulaParses) {
  std::size_t formulas = 0;
  std::size_t files = 0;
  for (const auto& item : std::filesystem::recursive_directory_iterator(arch_)) {
    if (item.path().extension() != ".json") continue;
    const std::size_t before = formulas;
    const std::string file = item.path();
    read_file_entries(read_file(file, kLargestMetricModel), file, [&](const FileEntry& entry) {
      if (entry.text("MetricExpr").empty()) return;
      parse_expression(entry.raw("MetricExpr"), entry.place());
      ++formulas;
    });
    files += formulas > before ? 1 : 0;
  }
  // As in 6.12.122. A later stable release may add some.
  EXPECT_GE(formulas, 6093);
  EXPECT_GE(files, 64);
  publish_figure("formulas", static_cast<double>(formulas));
  publish_figure("files", static_cast<double>(files));
}

TEST_F(LinuxMetrics, SandyBridgesCoreClocksNeedOneEventOnWholeCoresAndElseThree) {
  const auto events = [&](std::vector<std::string> arguments) {
    arguments.insert(
        arguments.begin(),
        {"metrics", arch_ + "/x86/sandybridge", "-M", "tma_info_core_core_clks", "--machine",
         source_path("fixtures/machines/sandy-bridge.snapshot"), "--json", "-"});
    return run_of(run_perfrig(arguments)).metrics.at(0).events;
  };
  EXPECT_THAT(events({"-a"}), ElementsAre("CPU_CLK_UNHALTED.THREAD_ANY"));
  EXPECT_THAT(events({"-a", "-C", "0"}),
              ElementsAre("CPU_CLK_UNHALTED.THREAD", "CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE",
                          "CPU_CLK_UNHALTED.REF_XCLK"));
}

}  // namespace
}  // namespace perfrig::harness
