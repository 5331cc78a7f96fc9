#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "harness/guest/guest.h"
#include "harness/system/files.h"
#include "perfrig/support/file.h"
#include "suites/support/guests.h"

namespace perfrig::harness {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

GuestStep shell_step(const std::string& script, std::vector<std::string> fetch = {}) {
  return {.arguments = {"sh", "-c", script}, .fetch = std::move(fetch)};
}

// But for the watchdog, which stays until the exit.
bool has_no_child() {
  const std::string parent = "\nPPid:\t" + std::to_string(::getpid()) + "\n";
  return std::ranges::none_of(std::filesystem::directory_iterator("/proc"), [&](const auto& it) {
    const std::string status = try_read_file(it.path() / "status").value_or("");
    return status.find(parent) != status.npos && !status.starts_with("Name:\trig-watchdog");
  });
}

void ignore_step(std::size_t /*step*/, const StepResult& /*result*/) {}

TEST(GuestRunner, StepsComeBackExactlyAndAPanicKeepsThem) {
  SKIP_WITHOUT_GUEST();
  const ScratchFolder scratch;
  std::string bytes;
  for (int i = 0; i < 4096; ++i) bytes += static_cast<char>(i);
  const std::string odd_file = scratch / "folder/it's $HOME, \"é\"";
  write_file(odd_file, bytes);
  write_file(scratch / "script", "#!/usr/bin/env bash\necho \"${BASH_VERSION:+bash}\"\n");
  ::chmod((scratch / "script").c_str(), 0755);
  const GuestJob job{
      .programs = {scratch / "script"},
      .files = {scratch / "folder"},
      .steps = {shell_step("echo out; echo err >&2; exit 7"),
                {.arguments = {"printf", "%s|", "a b", "", "'$(id)'\n*"}},
                {.arguments = {"cp", odd_file, "/tmp/copy"}, .fetch = {"/tmp/none", "/tmp/copy"}},
                {.arguments = {scratch / "script"}},
                shell_step("nproc; id -u; ls /sys/class/net; cat /proc/partitions"),
                shell_step("echo c >/proc/sysrq-trigger"),
                shell_step("echo never")}};

  std::vector<StepResult> results;
  const std::string message = message_of<Error>([&] {
    run_in_guest({.shape = plain_shape(3)}, job,
                 [&](std::size_t, StepResult result) { results.push_back(std::move(result)); });
  });

  EXPECT_THAT(message, AllOf(HasSubstr("panicked during step 6 of 7"),
                             HasSubstr("sysrq triggered crash"), HasSubstr("its console")));
  EXPECT_TRUE(has_no_child());
  ASSERT_EQ(results.size(), 5U) << message;
  EXPECT_EQ(results[0].status, 7);
  EXPECT_EQ(results[0].out, "out\n");
  EXPECT_EQ(results[0].err, "err\n");
  EXPECT_EQ(results[1].out, "a b||'$(id)'\n*|");
  EXPECT_THAT(results[2].files, ElementsAre(Pair("/tmp/copy", bytes)));
  EXPECT_EQ(results[3].out, "bash\n") << results[3].err;
  EXPECT_EQ(results[4].out, "3\n0\nlo\n") << "three CPUs, root, no network and no disk";
}

TEST(GuestRunner, HangNamesTheStepAndShowsTheConsole) {
  SKIP_WITHOUT_GUEST();
  GuestStep hang = shell_step("sleep 1000");
  hang.title = "waiting";
  hang.limit = std::chrono::seconds(2);
  const GuestJob job{.steps = {shell_step("echo '<0>last words' >/dev/kmsg"), hang}};
  EXPECT_THAT(message_of<Error>([&] { run_in_guest({.shape = plain_shape(1)}, job, ignore_step); }),
              AllOf(HasSubstr("did not answer within 2 s during step 2 of 2 (waiting)"),
                    HasSubstr("last words")));
  EXPECT_TRUE(has_no_child());
}

TEST(GuestRunner, OnlyDebiansKernelIsBootedAgainAfterAPanicAndOnlyOnce) {
  SKIP_WITHOUT_GUEST();
  const ScratchFolder scratch;
  const std::string qemu = qemu_arguments({}, "", "", 0).front();
  // It panics as often as $PANICS says, and then is the real one.
  write_file(scratch / qemu, R"sh(#!/bin/sh
echo boot >>"$0.log"
[ "$(wc -l <"$0.log")" -le "$PANICS" ] || exec "$QEMU" "$@"
echo 'Kernel panic - not syncing: Fatal exception' >&2
)sh");
  ::chmod((scratch / qemu).c_str(), 0755);
  const auto show = [&](const char* panics, const std::string& kernel) {
    write_file(scratch / (qemu + ".log"), "");
    return run_command(
        {.arguments = {perfrig_program(), "machine", "show", "--on=guest", "--kernel", kernel},
         .environment = {{"PATH", scratch.path() + ":" + std::getenv("PATH")},
                         {"PANICS", panics},
                         {"QEMU", *find_program(qemu)}},
         .limit = std::chrono::minutes(5)});
  };
  const Finished again = show("1", "6.12");
  EXPECT_EQ(again.status, 0);
  EXPECT_THAT(again.err, HasSubstr("booting it again"));
  for (const Finished& failed : {show("2", "6.12"), show("1", kernel_image({}))}) {
    EXPECT_EQ(failed.status, 3);
    EXPECT_THAT(failed.err, HasSubstr("panicked during its boot: Kernel panic"));
  }
}

TEST(GuestRunner, FileThatIsNoKernelGivesQemusReason) {
  SKIP_WITHOUT_GUEST();
  const ScratchFolder scratch;
  write_file(scratch / "notes", "not a kernel\n");
  EXPECT_THAT(
      message_of<Error>([&] { run_in_guest({.kernel = scratch / "notes"}, {}, ignore_step); }),
      AllOf(HasSubstr("during its boot"), HasSubstr("qemu")));
}

}  // namespace
}  // namespace perfrig::harness
