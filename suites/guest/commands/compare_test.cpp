#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include "harness/system/files.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"
#include "suites/support/guest_figures.h"
#include "suites/support/guests.h"
#include "suites/support/runs.h"

namespace perfrig::harness {
namespace {

using testing::HasSubstr;

void expect_no_time_is_judged(const Run& run) {
  std::size_t times = 0;
  for (const Measurement& row : run.measurements) {
    const bool is_time = row.key.metric.is_time();
    EXPECT_EQ(row.key.variant.emulated, is_time) << name(row.key);
    EXPECT_NE(row.key.on, Place::kHost);
    times += is_time ? 1 : 0;
  }
  EXPECT_GT(times, 0U);
  for (const Verdict& verdict : run.verdicts) EXPECT_FALSE(verdict.key.metric.is_time());
}

TEST(CompareOnGuest, SimulatorPredictsNaiveAndMovingSavesIpis) {
  SKIP_WITHOUT_GUEST();
  const Finished finished = run_perfrig(
      {"compare", "--on", "guest,sim", "--cpus", "2,8", "--events", "64", "--json", "-"});
  EXPECT_EQ(finished.status, 0) << finished.err;
  EXPECT_EQ(schema_errors(finished.out), "");
  const harness::Run run = run_of(finished);
  expect_naive_is_predicted(run, 2);
  expect_naive_is_predicted(run, 8);
  for (const char* strategy : {"affinity", "workers", "adaptive"}) {
    EXPECT_LT(ipis_of(run, strategy, Place::kGuest, 8, "total"),
              ipis_of(run, "naive", Place::kGuest, 8, "total") / 3)
        << strategy;
  }
  expect_no_time_is_judged(run);
  EXPECT_THAT(run.versions.at("guest kernel"), testing::StartsWith("6.12."));
}

TEST(CompareOnGuest, CommandThatMakesMoreSyscallsIsARegression) {
  SKIP_WITHOUT_GUEST();
  SKIP_WITHOUT_PROGRAM("strace");
  const ScratchFolder scratch;
  const std::string file = scratch / "input";
  write_file(file, "text\n");
  const Finished finished =
      run_perfrig({"compare", "--on", "guest", "--cpus", "1", "--pairs", "1", "--before",
                   "cat " + file, "--after", "cat " + file + " " + file, "--json", "-"});
  EXPECT_EQ(finished.status, 1) << finished.err;
  expect_no_time_is_judged(run_of(finished));
}

TEST(CompareOnGuest, CtrlCKeepsThePointsMeasuredAndLeavesNothing) {
  SKIP_WITHOUT_GUEST();
  const ScratchFolder scratch;
  // The second guest's QEMU sends the signal itself, so that it comes at a known point.
  const std::string qemu = scratch / "bin/qemu-system-x86_64";
  write_file(qemu, "#!/bin/sh\ncase \"$*\" in *'-smp 1,'*) exec " +
                       shell_words({find_program("qemu-system-x86_64").value()}) +
                       " \"$@\";; esac\necho $$ >" + shell_words({scratch / "pid"}) +
                       "\necho 'last words' >&2\nsleep 1\nkill -INT $PPID\nexec sleep 200\n");
  ::chmod(qemu.c_str(), 0755);
  std::filesystem::create_directory(scratch / "tmp");

  const Finished finished =
      run_command({.arguments = {perfrig_program(), "compare", "--on", "guest", "--cpus", "1,2",
                                 "--events", "4", "--strategies", "naive", "--json", "-"},
                   .environment = {{"PATH", scratch / "bin:" + std::getenv("PATH")},
                                   {"TMPDIR", scratch / "tmp"}},
                   .limit = std::chrono::seconds(180),
                   .before_exec = [] { std::signal(SIGINT, SIG_DFL); }});

  EXPECT_EQ(finished.status, 128 + SIGINT);
  EXPECT_THAT(finished.err, HasSubstr("guest of 2 CPUs was interrupted during its boot"));
  EXPECT_THAT(finished.err, HasSubstr("last words"));
  const harness::Run run = run_of(finished);
  EXPECT_LT(ipis_of(run, "naive", Place::kGuest, 1, "total"), 1);
  ASSERT_EQ(run.unfinished.size(), 1U) << "a run that was cut short must not read as a pass";
  EXPECT_EQ(run.unfinished[0].signal, SIGINT);
  EXPECT_TRUE(std::filesystem::is_empty(scratch / "tmp"));
  EXPECT_FALSE(
      std::filesystem::exists("/proc/" + std::string(trim(read_file(scratch / "pid", kMebibyte)))));
}

}  // namespace
}  // namespace perfrig::harness
