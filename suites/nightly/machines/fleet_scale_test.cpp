// A thousand machines of 256 CPUs, of which no two are alike.
#include <fmt/format.h>
#include <sys/resource.h>

#include "harness/results/run_file.h"
#include "harness/snapshots/generator.h"
#include "harness/snapshots/text_snapshot.h"
#include "harness/system/files.h"
#include "perfrig/topology/cpu_files.h"
#include "suites/support/figures.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

constexpr int kShapes = 250;
constexpr int kMicrocodes = 4;
constexpr std::string_view kStandIn = "0x5eed";

// Another CPU is offline in each shape.
std::string server_snapshot(int shape) {
  MemorySysfs tree = generate_machine(
      {.packages = 2, .cores = 64, .threads = 2, .offline = CpuMap::of({shape + 1})});
  tree.set("perfrig/microcode", kStandIn);
  for (int box = 0; box < 64; ++box) {
    const std::string pmu = fmt::format("{}/uncore_cha_{}/", kPmuFolder, box);
    tree.set(pmu + "type", std::to_string(box + 20));
    tree.set(pmu + "cpumask", "0,255");
    for (const char* format : {"event", "umask", "edge", "inv", "thresh"}) {
      tree.set(pmu + "format/" + format, "config:0-7");
    }
  }
  return snapshot_text(tree);
}

class FleetScale : public ::testing::Test {
 protected:
  // Writes each shape's text once for each microcode.
  void write_fleet(const auto& text_of_shape) {
    for (int shape = 0; shape < kShapes; ++shape) {
      const std::string text = text_of_shape(shape);
      for (int microcode = 1; microcode <= kMicrocodes; ++microcode) {
        files_.push_back(scratch_ / fmt::format("node{}", files_.size()));
        write_file_in_place(files_.back(),
                            std::string(text).replace(text.find(kStandIn), kStandIn.size(),
                                                      fmt::format("{:#x}", microcode)));
      }
    }
  }

  // The gate is on the CPU time of all threads, which is no less than the wall time on an idle
  // machine, and which other work disturbs less.
  void expect_target(const std::string& name, const std::vector<std::string>& command, int status) {
    const Finished quarter = run_on(command, files_.size() / 4, status);
    const Finished whole = run_on(command, files_.size(), status);
    const double seconds = std::chrono::duration<double>(whole.cpu).count();
    const double growth = seconds / std::chrono::duration<double>(quarter.cpu).count();
    rusage children{};
    ASSERT_EQ(::getrusage(RUSAGE_CHILDREN, &children), 0);
    const double mebibytes = static_cast<double>(children.ru_maxrss) / 1024;
    publish_figure("wall seconds to " + name + " 1,000 machines, host",
                   std::chrono::duration<double>(whole.wall).count());
    publish_figure("CPU seconds to " + name + " 1,000 machines, host", seconds);
    publish_figure("peak MiB to " + name + " 1,000 machines, host", mebibytes);
    publish_figure("1,000 against 250 machines to " + name + ", host", growth);
    if (PERFRIG_RELEASE_BUILD) {
      EXPECT_LT(seconds, 60);
    }
    EXPECT_LT(mebibytes, 1024);
    // Linear growth gives 4, and quadratic 16.
    EXPECT_LT(growth, 8);
    EXPECT_EQ(load_run(scratch_ / "out/run.json").fleet.value().groups.size(), files_.size());
  }

 private:
  Finished run_on(std::vector<std::string> command, std::size_t machines, int status) const {
    command.insert(command.begin(), perfrig_program());
    command.insert(command.end(), files_.begin(),
                   files_.begin() + static_cast<std::ptrdiff_t>(machines));
    command.insert(command.end(), {"--out", scratch_ / "out"});
    Finished finished = run_command({.arguments = command, .limit = std::chrono::minutes(20)});
    EXPECT_EQ(finished.status, status) << finished.out << finished.err;
    return finished;
  }

  const ScratchFolder scratch_;
  std::vector<std::string> files_;
};

TEST_F(FleetScale, VerifyTakesUnderAMinuteAndAGibibyteAndGrowsLinearly) {
  write_fleet(server_snapshot);
  expect_target("verify", {"machine", "verify"}, 0);
}

TEST_F(FleetScale, DiffTakesUnderAMinuteAndAGibibyteAndGrowsLinearly) {
  write_fleet(server_snapshot);
  const ScratchFolder good;
  write_file(good / "good", server_snapshot(kShapes));
  expect_target("diff", {"machine", "diff", good / "good"}, 1);
}

TEST_F(FleetScale, ReportTakesUnderAMinuteAndAGibibyteAndGrowsLinearly) {
  write_fleet([](int shape) {
    return run_command({.arguments = {perfrig_program(), "machine", "verify", "-", "--json", "-"},
                        .input = server_snapshot(shape)})
        .out;
  });
  expect_target("report on", {"report"}, 0);
}

}  // namespace
}  // namespace perfrig::harness
