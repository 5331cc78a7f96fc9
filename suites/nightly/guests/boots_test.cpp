#include "suites/support/guests.h"

namespace perfrig::harness {
namespace {

TEST(GuestBoots, TwentyInARowSucceed) {
  SKIP_WITHOUT_GUEST();
  const GuestJob job{.steps = {{.arguments = {"nproc"}}}};
  for (int boot = 1; boot <= 20; ++boot) {
    std::string out;
    run_in_guest({.shape = plain_shape(8)}, job,
                 [&](std::size_t, const StepResult& result) { out = result.out; });
    ASSERT_EQ(out, "8\n") << "boot " << boot;
  }
}

}  // namespace
}  // namespace perfrig::harness
