// For a guest of two sockets, each of two dies of two CPUs.
#include <sys/mount.h>

#include "harness/system/files.h"
#include "perfrig/support/text.h"
#include "suites/guest/inside/inside.h"

namespace perfrig::harness {
namespace {

// What the tests below have `perfrig stat` run.
TEST(Workload, MakesTheCallsOnEveryCpu) { make_calls(CpuMap::first(8)); }

// QEMU has no uncore PMU, so a made-up one gives the known call two names. Each CPU has a count of
// its own, which shows whose reading was kept.
class PerPackage : public EveryStrategy {
 protected:
  void SetUp() override {
    EveryStrategy::SetUp();
    if (HasFatalFailure()) return;
    const std::string event = "event=" + std::to_string(known_call().config);
    write_file(pmus_ / "made_up/type", std::to_string(PERF_TYPE_TRACEPOINT));
    write_file(pmus_ / "made_up/format/event", "config:0-63");
    write_file(pmus_ / "made_up/events/plain", event);
    write_file(pmus_ / "made_up/events/shared", event);
    write_file(pmus_ / "made_up/events/shared.per-pkg", "1");
    mounted_ = ::mount(pmus_.path().c_str(), kPmus, nullptr, MS_BIND, nullptr) == 0;
    ASSERT_TRUE(mounted_);
  }

  void TearDown() override {
    if (mounted_) ::umount(kPmus);
  }

  // One field of each row.
  std::vector<std::string> stat_column(const std::vector<std::string>& options, std::size_t field) {
    std::vector<std::string> arguments{"stat", "-a", "-x,", "--strategy", GetParam()};
    arguments.insert(arguments.end(), options.begin(), options.end());
    arguments.insert(arguments.end(), {"--", own_program(), "--gtest_filter=Workload.*"});
    const Finished stat = run_perfrig(arguments);
    EXPECT_TRUE(stat.ok()) << stat.out << stat.err;
    std::vector<std::string> column;
    for (const std::string_view row : split(trim(stat.err), '\n')) {
      column.emplace_back(split(row, ',').at(field));
    }
    return column;
  }

 private:
  static constexpr const char* kPmus = "/sys/bus/event_source/devices";
  ScratchFolder pmus_;
  bool mounted_ = false;
};

TEST_P(PerPackage, OneReadingCountsForEachDie) {
  // CPUs 0, 2, 4 and 6, and then all eight.
  EXPECT_THAT(stat_column({"-e", "made_up/shared/,made_up/plain/"}, 0),
              testing::ElementsAre("52", "108"));
  EXPECT_THAT(stat_column({"--per-socket", "-e", "made_up/shared/"}, 2),
              testing::ElementsAre("22", "30"));
}

FOR_EVERY_STRATEGY(PerPackage);

}  // namespace
}  // namespace perfrig::harness
