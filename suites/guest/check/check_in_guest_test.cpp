#include "harness/check/perf/catalogue.h"
#include "perfrig/support/text.h"
#include "suites/support/guests.h"
#include "suites/support/perf_checks.h"

namespace perfrig::harness {
namespace {

const std::map<std::string, std::string> kGuestSymptoms{
    {"per-pkg-dies", "for the per-package event .4 clocks., got [0-9]+ ms"},
    {"aggregates-by-die", "expected 4 rows for rig/plain/, got 2"},
    {"offline-cpu-hole", "expected cpu-clock on CPUs 0-1,3-7, got `CPU0 CPU1 CPU2"},
    {"hotplug-noticed", "after CPU 2 went offline"},
    {"hotplug-group", "which stayed, got `<not counted>`"},
    {"wide-masks-kernel", "expected tool and workload on CPUs"},
};

std::vector<std::string> guest_check_names() {
  std::vector<std::string> names;
  for (const auto& check : conformance::all_perf_checks()) {
    if (!conformance::guest_of(check).empty()) names.emplace_back(check.name);
  }
  return names;
}

TEST(CheckInGuest, PerfrigStatPassesEveryCheck) {
  SKIP_WITHOUT_GUEST();
  const harness::Run run =
      CheckBench().run({"--self", "--on", "guest", "--only", join(guest_check_names(), ",")});
  EXPECT_EQ(run.checks.size(), guest_check_names().size());
  for (const Check& check : run.checks) {
    EXPECT_EQ(check.on, Place::kGuest);
    EXPECT_NE(check.result, Result::kFail) << check.name << ": " << check.detail;
  }
  account_for_skips(run);
}

TEST(CheckInGuest, EveryCheckFailsForItsPlantedDefect) {
  SKIP_WITHOUT_GUEST();
  SKIP_WITHOUT_PROGRAM("perf");
  const CheckBench bench;
  const std::string planted = source_path("fixtures/perf/planted");
  // One boot serves all: a check's folder, 1-NAME, tells the wrapper which defect to plant.
  const std::string perf = bench.script(
      "wrapper", "DEFECT=${PWD##*/1-} REAL_PERF=" + shell_words({*find_program("perf")}) +
                     " exec " + shell_words({planted}) + " \"$@\"");
  const harness::Run run =
      bench.run({"--perf", perf, "--on", "guest", "--only", join(guest_check_names(), ","),
                 "--guest-program", "perf", "--guest-program", planted});
  EXPECT_EQ(run.checks.size(), kGuestSymptoms.size());
  for (const Check& check : run.checks) {
    ASSERT_TRUE(kGuestSymptoms.contains(check.name)) << "plant its defect in " << planted;
    if (check.result == Result::kSkip) continue;
    EXPECT_EQ(check.result, Result::kFail) << check.name;
    EXPECT_THAT(check.detail, testing::ContainsRegex(kGuestSymptoms.at(check.name)));
    EXPECT_THAT(check.reproduce, testing::HasSubstr("--on guest --only " + check.name));
  }
  account_for_skips(run);
}

TEST(CheckInGuest, OneThatBreaksHidesNoResultOfTheHosts) {
  SKIP_WITHOUT_GUEST();
  SKIP_WITHOUT_CPU_WIDE(1);
  const CheckBench bench;
  bench.script("bin/qemu-system-x86_64", "echo out of order >&2; exit 1");
  const auto status_of = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(),
                     {perfrig_program(), "check", "--on", "guest", "--keep", bench.kept(), "--json",
                      "-", "--only", "unknown-event,per-pkg-dies"});
    const Finished finished =
        run_command({.arguments = arguments,
                     .environment = {{"PATH", bench.folder / "bin:" + std::getenv("PATH")}}});
    EXPECT_EQ(results_of(run_of(finished)).at("per-pkg-dies"), "skip");
    return finished.status;
  };
  EXPECT_EQ(status_of({"--self"}), 3);
  EXPECT_EQ(status_of({"--perf", "/bin/false"}), 1);
}

TEST(CheckInGuest, WithoutQemuItsChecksAreSkippedWithTheReason) {
  const Finished finished = run_command({.arguments = {perfrig_program(), "check", "--self", "--on",
                                                       "guest", "--only", "per-pkg-dies"},
                                         .environment = {{"PATH", "/nonexistent"}}});
  EXPECT_EQ(finished.status, 77);
  EXPECT_THAT(finished.out, testing::HasSubstr("qemu"));
}

}  // namespace
}  // namespace perfrig::harness
