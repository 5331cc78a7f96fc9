#include "harness/guest/guest_run.h"

#include <filesystem>

#include "harness/guest/initramfs.h"
#include "harness/results/exit_status.h"
#include "harness/results/names.h"
#include "harness/system/files.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

// As perfrig writes it inside a guest: "after" is slower, and makes the same system calls.
Run slower_after() {
  const Key time{.subject = "after", .metric = Quantity::kTime};
  const Key calls{.subject = "after", .metric = Quantity::kSyscalls, .variant = {.control = true}};
  return {{.measurements = {{time, 9, {9}}, {calls, 4, {4}}},
           .verdicts = {{.key = time, .outcome = Outcome::kRegressed, .gate = true},
                        {.key = calls, .outcome = Outcome::kUnchanged, .gate = true}},
           .checks = {{.name = "a", .result = Result::kPass}},
           .metrics = {{.name = "ipc"}},
           .break_even = {{}},
           .attachments = {{"All of a", "many", true}},
           .notes = {"no IPIs"}},
          {.kernel = "6.12.1"}};
}

TEST(GuestResults, EmulatedTimeIsMarkedAndNeverJudged) {
  const Results run = seen_from_outside(slower_after(), {});
  EXPECT_EQ(name(run.measurements.at(0).key.variant), "emulated");
  EXPECT_EQ(name(run.measurements.at(1).key.variant), "control");
  ASSERT_EQ(run.verdicts.size(), 1U);
  EXPECT_EQ(run.verdicts[0].key, run.measurements[1].key);
  EXPECT_EQ(exit_status(run), kExitOk);
}

TEST(GuestResults, TimeUnderKvmIsJudged) {
  const Results run = seen_from_outside(slower_after(), {{.accelerator = Accelerator::kKvm}});
  EXPECT_EQ(run.measurements.at(0).key.variant, Variant());
  EXPECT_EQ(exit_status(run), kExitFailed);
}

TEST(GuestResults, EverySectionArrivesAndNamesItsGuest) {
  Results run;
  run += seen_from_outside(slower_after(), {{}, {.kernel = "6.1"}});
  EXPECT_EQ(name(run.measurements.at(0).key.variant), "kernel=6.1,emulated");
  EXPECT_EQ(name(run.measurements.at(1).key.variant), "control,kernel=6.1");
  EXPECT_EQ(run.measurements.at(0).key.on, Place::kGuest);
  EXPECT_EQ(run.checks.at(0).on, Place::kGuest);
  EXPECT_EQ(run.break_even.at(0).on, Place::kGuest);
  EXPECT_EQ(run.metrics.at(0).name, "ipc");
  EXPECT_EQ(run.versions.at("guest kernel (kernel=6.1)"), "6.12.1");
  EXPECT_THAT(run.notes, testing::Contains("Guest (kernel=6.1): no IPIs"));
  EXPECT_EQ(run.attachments.at(0).title, "All of a (kernel=6.1)");
  EXPECT_EQ(run.attachments.at(0).on, Place::kGuest);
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
