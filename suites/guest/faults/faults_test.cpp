// Boots the guests in which the tests of ../inside run.
#include <filesystem>

#include "harness/guest/guest.h"
#include "suites/support/guests.h"

namespace perfrig::harness {
namespace {

void expect_to_pass_inside(const Guest& guest, const std::vector<std::string>& suites) {
  const std::string inside = std::filesystem::path(own_program()).replace_filename("guest_inside");
  GuestJob job{.programs = {inside, perfrig_program()}};
  for (const std::string& suite : suites) {
    job.steps.push_back({.title = suite, .arguments = {inside, "--gtest_filter=*" + suite + ".*"}});
  }
  run_in_guest(guest, job, expect_all_passed);
}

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
