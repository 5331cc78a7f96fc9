// Boots the guests in which the tests of ../inside run.
#include "suites/support/inside_guest.h"

namespace perfrig::harness {
namespace {

TEST(GuestFaults, OnTwoSocketsOfTwoDies) {
  SKIP_WITHOUT_GUEST();
  std::vector<std::string> suites{"Fault", "Model", "PerPackage"};
#ifdef __SANITIZE_THREAD__
  expect_to_pass_inside({.shape = parse_shape("2x2x2x1")}, suites);
  GTEST_SKIP() << "the real-time spinner was left out: under ThreadSanitizer, pthread_create() "
                  "waits until the thread has run";
#else
  suites.emplace_back("Spinner");
  expect_to_pass_inside({.shape = parse_shape("2x2x2x1")}, suites);
#endif
}

TEST(GuestFaults, WithMorePossibleCpusThanGlibcsMaskHolds) {
  const Guest guest{.shape = parse_shape("wide-masks")};
  SKIP_WITHOUT_GUEST(guest);
  expect_to_pass_inside(guest, {"WideMasks"});
}

}  // namespace
}  // namespace perfrig::harness
