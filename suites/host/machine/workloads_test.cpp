// The workloads on this kernel: as it is, and with a fault put between it and them.
#include "suites/support/workloads.h"

#include "harness/check/machine/verify.h"
#include "perfrig/kernel/counting_kernel.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/support/error.h"
#include "suites/support/skips.h"
#include "suites/support/support.h"

namespace perfrig::harness::machine_checks {
namespace {

using ::testing::HasSubstr;

class FaultyKernel final : public CountingKernel {
 public:
  explicit FaultyKernel(SyscallTally& tally) : CountingKernel(linux_kernel(), tally) {}

  long read(int fd, std::span<std::uint64_t> buffer) override {
    const long bytes = CountingKernel::read(fd, buffer);
    // A group's read has a count and two times, then a value and an id for each member.
    const bool group = bytes >= 7L * 8;
    if (halves_single_reads && !group) buffer[0] /= 2;
    if (swaps_members && group) std::swap(buffer[3], buffer[5]);
    return bytes;
  }

  int set_affinity(std::span<const Cpu> cpus) override {
    if (stuck_on && cpus.size() == 1) cpus = {&*stuck_on, 1};
    return CountingKernel::set_affinity(cpus);
  }

  bool halves_single_reads = false;
  bool swaps_members = false;
  std::optional<Cpu> stuck_on;
};

class HostWorkloads : public ::testing::Test {
 protected:
  void expect(const std::string& name, Result result, const std::string& detail) const {
    const Judgement judgement = judged(all_workloads(), name, live);
    if (judgement.result == Result::kSkip) return skip_or_fail(judgement.detail);
    EXPECT_EQ(judgement.result, result) << judgement.detail;
    EXPECT_THAT(judgement.detail, HasSubstr(detail));
  }

  SyscallTally tally;
  FaultyKernel kernel{tally};
  const FolderSysfs sysfs{"/sys"};
  LiveMachine live{kernel, sysfs};
};

TEST_F(HostWorkloads, TouchedPagesFault) { expect("page-faults", Result::kPass, "2000 pages"); }

TEST_F(HostWorkloads, LostFaultsFail) {
  kernel.halves_single_reads = true;
  expect("page-faults", Result::kFail, "gave 10");
}

TEST_F(HostWorkloads, CpuClocksFollowWallTime) { expect("cpu-clock", Result::kPass, "wall time"); }

TEST_F(HostWorkloads, SlowCpuClocksFail) {
  kernel.halves_single_reads = true;
  expect("cpu-clock", Result::kFail, "wrong on CPU");
}

TEST_F(HostWorkloads, AGroupReadAgreesWithSingleReads) {
  expect("group-read", Result::kPass, "page-faults 2");
}

TEST_F(HostWorkloads, MembersThatChangePlacesFail) {
  kernel.swaps_members = true;
  expect("group-read", Result::kFail, "major-faults 2");
}

TEST_F(HostWorkloads, MovingRemovesIpisAndTheMaskComesBack) {
  const CpuMap before = Pinning(kernel).allowed();
  expect("moving-saves-ipis", Result::kPass, "after moving");
  EXPECT_EQ(Pinning(kernel).allowed(), before);
}

TEST_F(HostWorkloads, AMoveThatGoesNowhereFails) {
  kernel.stuck_on = Pinning(kernel).allowed().front();
  expect("moving-saves-ipis", Result::kFail, "save nothing");
}

TEST_F(HostWorkloads, WithoutATableOfInterruptsMovingIsSkipped) {
  live.interrupts = "/dev/null";
  EXPECT_EQ(judged(software_workloads, "moving-saves-ipis", live).result, Result::kSkip);
}

TEST_F(HostWorkloads, ATimerGivesASampleEachPeriod) {
  expect("software-sampling", Result::kPass, "periods of cpu-clock");
}

TEST_F(HostWorkloads, SamplesThatTheCountDoesNotExplainFail) {
  kernel.halves_single_reads = true;
  live.retries.attempts = 1;
  expect("software-sampling", Result::kFail, "no overflow caused");
}

TEST_F(HostWorkloads, SleepsKeepTimeInATimeNamespace) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer starts a thread, and only a lone one may enter the namespace";
#endif
  expect("time-namespace", Result::kPass, "+1000 ms");
}

}  // namespace
}  // namespace perfrig::harness::machine_checks
