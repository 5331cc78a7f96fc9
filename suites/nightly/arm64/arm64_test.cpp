// QEMU's arm64 machine has a PMU that Linux's own driver programs, with seven counters.
#include "harness/results/exit_status.h"
#include "perfrig/support/text.h"
#include "suites/support/guests.h"

namespace perfrig::harness {
namespace {

TEST(Arm64Guest, PassesTheLibrarysHostTestsOnAHardwarePmu) {
  const Finished built = run_command(
      {.arguments = {source_path("scripts/build-arm64")}, .limit = std::chrono::minutes(30)});
  if (built.status == kExitSkipped) GTEST_SKIP() << built.err;
  ASSERT_TRUE(built.ok()) << built.err;
  const std::vector<std::string_view> paths = split(trim(built.out), '\n');
  GuestJob job{.programs = {paths.begin(), paths.end()}};
  for (const char* filter : {"--gtest_filter=*HardwarePmu.*", "--gtest_filter=-*HardwarePmu.*"}) {
    job.steps.push_back({.arguments = {job.programs.front(), filter}});
  }
  run_in_guest({.architecture = GuestArchitecture::kArm64}, job, expect_all_passed);
}

}  // namespace
}  // namespace perfrig::harness
