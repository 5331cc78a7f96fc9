#include "suites/support/guest_figures.h"
#include "suites/support/inside_guest.h"
#include "suites/support/runs.h"

namespace perfrig::harness {
namespace {

TEST(GuestOfLinux73, SimulatorPredictsTheIpisOfNaive) {
  SKIP_WITHOUT_GUEST({.kernel = "7.3"});
  const harness::Run run = run_of(run_command(
      {.arguments = {perfrig_program(), "compare", "--on", "guest,sim", "--kernel", "7.3", "--cpus",
                     "2,8", "--events", "64", "--strategies", "naive", "--json", "-"},
       .limit = std::chrono::minutes(15)}));
  EXPECT_THAT(run.versions.at("guest kernel"), testing::StartsWith("7.3."));
  for (const int cpus : {2, 8}) expect_naive_is_predicted(run, cpus);
}

TEST(GuestOfLinux73, AnswersAsTheSimulatorAndCountsThroughFaults) {
  const Guest guest{.shape = parse_shape("2x2x2x1"), .kernel = "7.3"};
  SKIP_WITHOUT_GUEST(guest);
  expect_to_pass_inside(guest, {"Model", "Fault", "PerPackage"});
}

}  // namespace
}  // namespace perfrig::harness
