#include "suites/support/guests.h"

namespace perfrig::harness {
namespace {

TEST(GuestBoots, TwentyInARowSucceed) {
  SKIP_WITHOUT_GUEST();
  const GuestJob job{.steps = {{.arguments = {"nproc"}}}};
  for (int boot = 1; boot <= 20; ++boot) {
    ASSERT_EQ(run_in_guest({.shape = plain_shape(8)}, job).at(0).out, "8\n") << "boot " << boot;
  }
}

}  // namespace
}  // namespace perfrig::harness
