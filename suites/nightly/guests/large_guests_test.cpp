#include "suites/support/guest_figures.h"
#include "suites/support/guests.h"
#include "suites/support/runs.h"

namespace perfrig::harness {
namespace {

// The run file stays in the test's folder, as `file`.
Run compare_in_large_guests(const std::string& file, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {perfrig_program(), "compare", "--on", "guest,sim", "--json", file});
  const Finished finished =
      run_command({.arguments = arguments, .limit = std::chrono::minutes(55)});
  if (!finished.ok()) throw Error("compare failed: " + finished.err);
  std::cout << finished.out;
  return load_run(file);
}

TEST(LargeGuests, SimulatorPredictsNaiveFromTwoCpusToNinetyFour) {
  SKIP_WITHOUT_GUEST();
  const harness::Run run = compare_in_large_guests(
      "guests-64-events.json", {"--cpus", "2,8,32,94", "--events", "64", "--strategies", "naive"});
  for (const int cpus : {2, 8, 32, 94}) expect_naive_is_predicted(run, cpus);
}

TEST(LargeGuests, AffinityAndAdaptiveRemoveNearlyAllIpisAtThePublishedSize) {
  SKIP_WITHOUT_GUEST();
  const harness::Run run = compare_in_large_guests(
      "guest-94-cpus.json",
      {"--cpus", "94", "--events", "640", "--strategies", "naive,affinity,adaptive"});
  for (const char* strategy : {"affinity", "adaptive"}) {
    EXPECT_LE(ipis_of(run, strategy, Place::kGuest, 94, "total"),
              0.03 * ipis_of(run, "naive", Place::kGuest, 94, "total"))
        << strategy;
  }
}

}  // namespace
}  // namespace perfrig::harness
