// Many tests ask perfrig's own code whether they can run. If that always said no, none would fail.
#include "suites/support/skips.h"

#include <gtest/gtest-spi.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "harness/compare/probes/strace.h"
#include "suites/support/guests.h"

namespace perfrig::harness {
namespace {

bool kernel_opens_a_counter(int pid, int cpu) {
  perf_event_attr attr{.type = PERF_TYPE_SOFTWARE, .size = sizeof attr};
  const long fd = ::syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);
  return fd >= 0 && ::close(static_cast<int>(fd)) == 0;
}

bool shell_succeeds(const std::string& script) {
  return run_command({.arguments = {"sh", "-ec", script}}).ok();
}

TEST(Skips, NotOfCountingIfTheKernelAllowsIt) {
  if (!kernel_opens_a_counter(0, -1)) GTEST_SKIP() << "the kernel does not let this user count";
  EXPECT_EQ(run_perfrig({"stat", "-e", "cs", "true"}).status, 0);
}

TEST(Skips, OfCpuWideCountingOnlyIfTheKernelRefusesIt) {
  EXPECT_EQ(!why_not_cpu_wide(1), kernel_opens_a_counter(-1, ::sched_getcpu()));
}

TEST(Skips, OfStraceOnlyIfItCannotTrace) {
  EXPECT_EQ(!why_no_strace(), shell_succeeds("strace -o /dev/null true"));
}

TEST(Skips, NotOfGuestsIfTheirPartsAreThere) {
  if (!shell_succeeds("command -v qemu-system-$(uname -m); command -v busybox; " +
                      shell_words({source_path("scripts/fetch-kernel")}))) {
    GTEST_SKIP() << "QEMU, BusyBox or a kernel is missing";
  }
  EXPECT_EQ(why_no_guest(), std::nullopt);
}

TEST(Skips, OneWithoutCauseFailsItsTest) {
  if (!machine_lacks_nothing()) GTEST_SKIP() << "this machine may lack what a check needs";
  EXPECT_NONFATAL_FAILURE(skip_or_fail("it cannot"), "lacks nothing: it cannot");
}

}  // namespace
}  // namespace perfrig::harness
