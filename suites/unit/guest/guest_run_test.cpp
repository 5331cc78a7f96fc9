#include "harness/guest/guest_run.h"

#include <filesystem>

#include "harness/guest/initramfs.h"
#include "harness/results/exit_status.h"
#include "harness/system/files.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

// As perfrig writes it inside a guest: "after" is slower, and makes the same system calls.
Run slower_after() {
  const Key time{.subject = "after", .metric = "time_ns"};
  const Key calls{.subject = "after", .metric = "syscalls", .variant = "control"};
  return {.context = {.kernel = "6.12.1"},
          .measurements = {{time, 9, {9}}, {calls, 4, {4}}},
          .verdicts = {{.key = time, .outcome = Outcome::kRegressed, .gate = true},
                       {.key = calls, .outcome = Outcome::kUnchanged, .gate = true}},
          .checks = {{.name = "a", .result = Result::kPass}},
          .attachments = {{"All of a", "many", true}},
          .notes = {"no IPIs"}};
}

TEST(MergeGuestRun, EmulatedTimeIsMarkedAndNeverJudged) {
  harness::Run run;
  merge_guest_run(run, slower_after(), {});
  EXPECT_EQ(run.measurements.at(0).key.variant, "emulated");
  EXPECT_EQ(run.measurements.at(1).key.variant, "control");
  ASSERT_EQ(run.verdicts.size(), 1U);
  EXPECT_EQ(run.verdicts[0].key, run.measurements[1].key);
  EXPECT_EQ(exit_status(run), kExitOk);
}

TEST(MergeGuestRun, TimeUnderKvmIsJudged) {
  harness::Run run;
  merge_guest_run(run, slower_after(), {{.accelerator = Accelerator::kKvm}});
  EXPECT_EQ(run.measurements.at(0).key.variant, "");
  EXPECT_EQ(exit_status(run), kExitFailed);
}

TEST(MergeGuestRun, EveryRowNamesItsGuest) {
  harness::Run run{.context = {.kernel = "the host's"}};
  merge_guest_run(run, slower_after(), {{}, "kernel=6.1"});
  EXPECT_EQ(run.measurements.at(0).key.variant, "kernel=6.1,emulated");
  EXPECT_EQ(run.measurements.at(1).key.variant, "control,kernel=6.1");
  EXPECT_EQ(run.measurements.at(0).key.on, Source::kGuest);
  EXPECT_EQ(run.checks.at(0).on, Source::kGuest);
  EXPECT_EQ(run.context.kernel, "the host's");
  EXPECT_EQ(run.context.versions.at("guest kernel (kernel=6.1)"), "6.12.1");
  EXPECT_THAT(run.notes, testing::Contains("Guest of 2 CPUs (kernel=6.1): no IPIs"));
  EXPECT_EQ(run.attachments.at(0).title, "Guest of 2 CPUs (kernel=6.1): All of a");
  EXPECT_TRUE(run.attachments.at(0).folded);
}

TEST(Initramfs, WhatIsMissingOrTooLargeIsNamed) {
  SKIP_WITHOUT_PROGRAM("busybox");
  const ScratchFolder scratch;
  write_file(scratch / "large", "");
  std::filesystem::resize_file(scratch / "large", (kLargestInitramfsMib + 1) * kMebibyte);
  const auto refusal = [](const GuestJob& job) {
    return message_of<InputError>([&] { build_initramfs(job); });
  };
  EXPECT_THAT(refusal({.programs = {"no-such-perf"}}), testing::HasSubstr("no-such-perf"));
  EXPECT_THAT(refusal({.files = {scratch / "absent"}}), testing::HasSubstr("No such file"));
  EXPECT_THAT(refusal({.files = {"/dev/zero"}}), testing::HasSubstr("not a regular file"));
  EXPECT_THAT(refusal({.files = {scratch.path()}}), testing::HasSubstr("at most 512 MiB"));
}

}  // namespace
}  // namespace perfrig::harness
