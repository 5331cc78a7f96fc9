// What `machine verify` makes of a PMU that Linux's own driver programs.
#include <iostream>

#include "harness/check/machine/workloads.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "suites/support/support.h"
#include "suites/support/workloads.h"

namespace perfrig::harness::machine_checks {
namespace {

TEST(VerifyOnHardwarePmu, FindsItsCountersAndNoFault) {
  SKIP_WITHOUT_CPU_WIDE(1);
  const FolderSysfs sysfs("/sys");
  const LiveMachine live{linux_kernel(), sysfs};
  const Judgement capacity = judged(hardware_workloads, "hardware-group-size", live);
  if (capacity.result == Result::kSkip) GTEST_SKIP() << capacity.detail;
  EXPECT_THAT(capacity.detail, testing::HasSubstr("fit in a group"));
  for (const Judgement& judgement :
       {capacity, judged(hardware_workloads, "hardware-instructions", live),
        judged(hardware_workloads, "hardware-multiplexing", live)}) {
    std::cout << judgement.detail << '\n';
    EXPECT_NE(judgement.result, Result::kFail);
  }
}

}  // namespace
}  // namespace perfrig::harness::machine_checks
