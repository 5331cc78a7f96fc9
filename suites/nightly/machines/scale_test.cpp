// How the time to show a machine grows with its CPUs, for each form of snapshot.
#include <algorithm>

#include "harness/snapshots/capture.h"
#include "harness/snapshots/generator.h"
#include "harness/system/files.h"
#include "suites/support/figures.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

class SavedMachine {
 public:
  SavedMachine(const std::string& name, int cores) : path_(scratch_ / name), cores_(cores) {
    save_snapshot(generate_machine({.packages = 2, .cores = cores / 2, .threads = 2}), path_);
  }

  // CPU time, which other work disturbs less than wall time.
  double seconds_to_show() const {
    const Finished shown = run_perfrig({"machine", "show", path_});
    EXPECT_THAT(shown.out, testing::ContainsRegex("cores +" + std::to_string(cores_)));
    return std::chrono::duration<double>(shown.cpu).count();
  }

 private:
  ScratchFolder scratch_;
  std::string path_;
  int cores_;
};

// The bounds catch a change of complexity on any processor; the figures show smaller changes.
TEST(MachineScale, TheLargestMachineLoadsInSecondsAndTimeIsAboutLinear) {
  for (const std::string name : {"text", "archive.tar.gz", "folder/"}) {
    const SavedMachine small_machine(name, 410);
    const SavedMachine large_machine(name, 4096);
    double small = 3600;
    double large = 3600;
    // In turns, so that both meet the same load and the same writing back of the files.
    for (int turn = 0; turn < 5; ++turn) {
      small = std::min(small, small_machine.seconds_to_show());
      large = std::min(large, large_machine.seconds_to_show());
    }
    publish_figure("seconds to show 8,192 CPUs from " + name + ", host", large);
    publish_figure("8,192 against 820 CPUs from " + name + ", host", large / small);
    EXPECT_LT(large, 6) << name;
    // Linear growth gives 10, and quadratic 100.
    EXPECT_LT(large / small, 30) << name;
  }
}

}  // namespace
}  // namespace perfrig::harness
