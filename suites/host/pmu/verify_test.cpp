// What `machine verify` makes of a PMU that Linux's own driver programs.
#include <iostream>

#include "harness/check/machine/workloads.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "suites/support/support.h"

namespace perfrig::harness::machine_checks {
namespace {

TEST(VerifyOnHardwarePmu, FindsItsCountersAndNoFault) {
  SKIP_WITHOUT_CPU_WIDE(1);
  const FolderSysfs sysfs("/sys");
  const LiveMachine live{linux_kernel(), sysfs};
  const Judgement capacity = check_group_capacity(live);
  if (capacity.result == Result::kSkip) GTEST_SKIP() << capacity.detail;
  EXPECT_THAT(capacity.detail, testing::HasSubstr("fit in a group"));
  for (const Judgement& judgement :
       {capacity, check_instructions(live), check_multiplexing(live)}) {
    std::cout << judgement.detail << '\n';
    EXPECT_NE(judgement.result, Result::kFail);
  }
}

}  // namespace
}  // namespace perfrig::harness::machine_checks
