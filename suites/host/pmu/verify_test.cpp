// What `machine verify` makes of a PMU that Linux's own driver programs.
#include <csignal>
#include <iostream>

#include "harness/check/machine/workloads.h"
#include "harness/results/names.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/support/descriptor.h"
#include "suites/support/support.h"
#include "suites/support/workloads.h"

namespace perfrig::harness::machine_checks {
namespace {

// Asked of the kernel itself, so that a fault of the checks cannot turn a test into a skip.
Descriptor open_own_event(std::uint32_t type, std::uint64_t config) {
  perf_event_attr attr{.type = type, .size = sizeof attr, .config = config};
  attr.exclude_kernel = attr.exclude_guest = true;
  return Descriptor(linux_kernel().open(attr, {.thread = 0}, std::nullopt));
}

// The arm64 guest's test reads the lines that this prints.
TEST(VerifyOnHardwarePmu, FindsItsCountersAndNoFault) {
  if (!open_own_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES)) {
    GTEST_SKIP() << "this machine has no hardware PMU that this user may open";
  }
  const FolderSysfs sysfs("/sys");
  const LiveMachine live{linux_kernel(), sysfs};
  EXPECT_THAT(judged(hardware_workloads, "hardware-group-size", live).detail,
              testing::HasSubstr("fit in a group"));
  for (const auto* topic : {&hardware_workloads, &mapped_workloads, &uncore_workloads}) {
    for (const Workload& check : *topic) {
      const Judgement judgement = check.judge(live);
      std::cout << check.name << ": " << name(judgement.result) << ": " << judgement.detail << '\n';
      EXPECT_NE(judgement.result, Result::kFail) << check.name;
    }
  }
}

TEST(EventPages, ReadingACounterThatIsNotOursTrapsAndHarmsNothing) {
  if (!kInstructionsPerTurn) GTEST_SKIP() << "counters are read only on x86-64 and arm64";
  const Descriptor clock = open_own_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
  if (!clock) GTEST_SKIP() << "this user may count nothing";
  const auto handler_of_faults = [] {
    struct sigaction action {};
    ::sigaction(SIGSEGV, nullptr, &action);
    return action.sa_handler;
  };
  const auto before = handler_of_faults();
  for (int n = 0; n < 2; ++n) EXPECT_FALSE(map_event(clock.get(), 0)->read_counter(9999));
  EXPECT_EQ(handler_of_faults(), before);
}

}  // namespace
}  // namespace perfrig::harness::machine_checks
