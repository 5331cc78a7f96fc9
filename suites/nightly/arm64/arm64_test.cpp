// QEMU's arm64 machine has a PMU that Linux's own driver programs, with seven counters.
#include <array>
#include <cstdlib>
#include <filesystem>

#include "harness/results/exit_status.h"
#include "harness/system/files.h"
#include "perfrig/support/text.h"
#include "suites/support/guests.h"

namespace perfrig::harness {
namespace {

class Arm64Guest : public testing::Test {
 protected:
  void SetUp() override {
    const Finished built = run_command(
        {.arguments = {source_path("scripts/build-arm64")}, .limit = std::chrono::minutes(30)});
    if (built.status == kExitSkipped) GTEST_SKIP() << built.err;
    ASSERT_TRUE(built.ok()) << built.err;
    const std::vector<std::string_view> paths = split(trim(built.out), '\n');
    job.programs = {paths.begin(), paths.end()};
  }

  void TearDown() override { ::setenv("PATH", path_.c_str(), 1); }

  // With -icount, QEMU's PMU has instructions, and its cycles follow them and not the host's clock.
  // It raises their overflow only at the next tick, so each takes 4 ns: a period then outlasts one.
  void make_qemu_count_instructions() {
    const std::string qemu = "qemu-system-aarch64";
    write_file(scratch_ / qemu, "#!/bin/sh\nexec " + shell_words({find_program(qemu).value()}) +
                                    " -icount shift=2,sleep=off \"$@\"\n");
    std::filesystem::permissions(scratch_ / qemu, std::filesystem::perms::owner_all);
    ::setenv("PATH", (scratch_.path() + ":" + path_).c_str(), 1);
  }

  // What the known answers of `machine verify` print, without user access to counters and with it.
  std::array<std::string, 2> verify_in_guest(int cpus) {
    const std::string run = shell_words({job.programs.front(), "--gtest_filter=VerifyOn*"});
    job.steps = {{.arguments = {"sh", "-c", run}},
                 {.arguments = {"sh", "-c", "echo 1 >/proc/sys/kernel/perf_user_access; " + run}}};
    std::array<std::string, 2> printed;
    run_in_guest({.shape = plain_shape(cpus), .architecture = GuestArchitecture::kArm64}, job,
                 [&](std::size_t step, const StepResult& result) {
                   expect_all_passed(step, result);
                   printed.at(step) = result.out;
                 });
    return printed;
  }

  GuestJob job;

 private:
  const std::string path_ = std::getenv("PATH");
  const ScratchFolder scratch_;
};

TEST_F(Arm64Guest, PassesTheLibrarysHostTestsOnAHardwarePmu) {
  for (const char* filter : {"--gtest_filter=*/HardwarePmu.*", "--gtest_filter=-*HardwarePmu.*"}) {
    job.steps.push_back({.arguments = {job.programs.front(), filter}});
  }
  run_in_guest({.architecture = GuestArchitecture::kArm64}, job, expect_all_passed);
}

TEST_F(Arm64Guest, GivesTheKnownAnswersOfCyclesOnTwoCpus) {
  const auto [plain, with_access] = verify_in_guest(2);
  EXPECT_THAT(plain, testing::HasSubstr("hardware-rdpmc: skip: the kernel does not let"));
  for (const std::string name : {"cycles", "user-kernel", "rdpmc"}) {
    EXPECT_THAT(with_access, testing::HasSubstr("hardware-" + name + ": pass: on CPUs 0-1"));
  }
}

// One CPU, since QEMU keeps one count of instructions for all of them.
TEST_F(Arm64Guest, GivesTheKnownAnswersOfInstructions) {
  make_qemu_count_instructions();
  const std::string printed = verify_in_guest(1).back();
  for (const std::string name : {"instructions", "cycles", "user-kernel", "determinism",
                                 "group-size", "multiplexing", "overflow", "rdpmc"}) {
    EXPECT_THAT(printed, testing::HasSubstr("hardware-" + name + ": pass"));
  }
}

}  // namespace
}  // namespace perfrig::harness
