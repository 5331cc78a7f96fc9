// How the cost of showing a machine grows with its CPUs, for each form of snapshot.
#include <algorithm>

#include "harness/snapshots/capture.h"
#include "harness/snapshots/generator.h"
#include "harness/snapshots/machine.h"
#include "harness/system/files.h"
#include "suites/support/figures.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

constexpr int kFewCores = 410;
constexpr int kManyCores = 4096;

MemorySysfs machine_of_cores(int cores) {
  return generate_machine({.packages = 2, .cores = cores / 2, .threads = 2});
}

class SavedMachine {
 public:
  SavedMachine(const std::string& name, int cores) : path_(scratch_ / name), cores_(cores) {
    save_snapshot(machine_of_cores(cores), path_);
  }

  // The mean CPU time, which other work disturbs less than wall time.
  double seconds_to_show(int runs) const {
    std::chrono::duration<double> sum{};
    for (int run = 0; run < runs; ++run) {
      const Finished shown = run_perfrig({"machine", "show", path_});
      EXPECT_THAT(shown.out, testing::ContainsRegex("cores +" + std::to_string(cores_)));
      sum += shown.cpu;
    }
    return sum.count() / runs;
  }

 private:
  ScratchFolder scratch_;
  std::string path_;
  int cores_;
};

// The bounds catch a change of complexity on any processor; the figures show smaller changes.
TEST(MachineScale, TheLargestMachineLoadsInSecondsAndTimeIsAboutLinear) {
  for (const std::string name : {"text", "archive.tar.gz"}) {
    const SavedMachine small_machine(name, kFewCores);
    const SavedMachine large_machine(name, kManyCores);
    double small = 3600;
    double large = 3600;
    // In turns of equal length: one short run would slip between disturbances that a long one
    // meets.
    for (int turn = 0; turn < 5; ++turn) {
      small = std::min(small, small_machine.seconds_to_show(kManyCores / kFewCores));
      large = std::min(large, large_machine.seconds_to_show(1));
    }
    publish_figure("seconds to show 8,192 CPUs from " + name + ", host", large);
    publish_figure("8,192 against 820 CPUs from " + name + ", host", large / small);
    if (PERFRIG_RELEASE_BUILD) {
      EXPECT_LT(large, 6) << name;
    }
    // Linear growth gives 10, and quadratic 100.
    EXPECT_LT(large / small, 30) << name;
  }
}

class TallyingSysfs final : public Sysfs {
 public:
  TallyingSysfs(MemorySysfs tree, std::size_t& opened) : tree_(std::move(tree)), opened_(opened) {}

  std::optional<std::string> read(std::string_view path) const override {
    ++opened_;
    return tree_.read(path);
  }
  std::vector<std::string> list(std::string_view path) const override {
    std::vector<std::string> names = tree_.list(path);
    opened_ += 1 + names.size();
    return names;
  }

 private:
  MemorySysfs tree_;
  std::size_t& opened_;
};

// A folder's time is the file system's, and depends on what it has cached and has yet to write
// back. Our part is how many files and names we ask for.
TEST(MachineScale, AFolderIsAskedForFilesInProportionToItsCpus) {
  const auto asked_for_each_core = [](int cores) {
    std::size_t opened = 0;
    Machine machine{"made up", std::make_unique<TallyingSysfs>(machine_of_cores(cores), opened)};
    machine.topology = load_topology(*machine.sysfs);
    EXPECT_EQ(machine_summary(machine).machine->cores, cores);
    return static_cast<double>(opened) / cores;
  };
  EXPECT_NEAR(asked_for_each_core(kManyCores) / asked_for_each_core(kFewCores), 1, 0.01);
}

}  // namespace
}  // namespace perfrig::harness
