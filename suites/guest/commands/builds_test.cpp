#include "suites/support/builds.h"

#include "suites/support/guests.h"

namespace perfrig::harness {
namespace {

TEST(BuildsOnGuest, SimulatorHasTheSameCallsAndPredictsIpisAtEightCpus) {
  SKIP_WITHOUT_GUEST();
  SKIP_WITHOUT_PROGRAM("strace");
  SKIP_WITHOUT_PERF("7.3");
  expect_builds_are_predicted(8);
}

}  // namespace
}  // namespace perfrig::harness
