// Real builds of perf on the built-in machines. Each expected count is worked out by the rule of
// docs/simulated-kernel.md.
#include "harness/snapshots/built_in.h"
#include "harness/system/mounts.h"
#include "suites/support/builds.h"

namespace perfrig::harness {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

TEST(BuiltInMachine, EachVerifiesWithoutAWarning) {
  for (const BuiltInMachine& machine : built_in_machines()) {
    const Finished done =
        run_perfrig({"machine", "verify", std::string(machine.name), "--json", "-"});
    EXPECT_EQ(done.status, 0) << machine.name;
    for (const Check& check : run_of(done).checks) {
      EXPECT_THAT(check.result, testing::AnyOf(Result::kPass, Result::kSkip))
          << machine.name << ": " << check.detail;
    }
  }
}

TEST(BuiltInMachine, AFileOfTheSameNameWins) {
  const ScratchFolder folder;
  ASSERT_TRUE(run_perfrig({"machine", "generate", folder / "zen4", "--cores", "3"}).ok());
  const auto cpus = [&](const char* name) {
    return run_of(run_command(
                      {.arguments = {perfrig_program(), "machine", "show", name, "--json", "-"},
                       .directory = folder.path()}))
        .machine->cpus;
  };
  EXPECT_EQ(cpus("zen4"), 3);
  EXPECT_EQ(cpus("sapphire-rapids"), 16);
}

class RealPerf : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
#ifndef __x86_64__
    GTEST_SKIP() << "only an x86 perf has these machines' events and metrics";
#endif
    SKIP_WITHOUT_PERF(GetParam());
    perf_ = fetched_perf(GetParam());
  }

  // What `perf stat ARGUMENTS true` prints under `simulate OPTIONS`.
  std::string stat(std::string_view options, std::string_view arguments) const {
    Command command{.arguments = {perfrig_program(), "simulate"},
                    .environment = {{"LC_ALL", "C"}},
                    .before_exec = keep_mounts_private};
    std::vector<std::string>& all = command.arguments;
    for (const std::string_view word : words(options)) all.emplace_back(word);
    all.insert(all.end(), {"--", perf_, "stat"});
    for (const std::string_view word : words(arguments)) all.emplace_back(word);
    all.emplace_back("true");
    const Finished done = run_command(command);
    EXPECT_EQ(done.status, 0) << done.err;
    return done.err;
  }

  // These fields of each of its rows.
  std::vector<std::string> rows(std::string_view options, const std::string& arguments,
                                std::initializer_list<std::size_t> fields) const {
    const std::string text = stat(options, "-x; " + arguments);
    std::vector<std::string> found;
    for (const std::string_view line : split(trim(text), '\n')) {
      std::vector<std::string_view> all = split(line, ';');
      all.resize(16);
      std::vector<std::string> picked;
      for (const std::size_t field : fields) picked.emplace_back(all[field]);
      found.push_back(join(picked, " "));
    }
    return found;
  }

 private:
  std::string perf_;
};

INSTANTIATE_TEST_SUITE_P(Builds, RealPerf, testing::Values("6.1", "6.12", "7.3"),
                         [](const auto& build) {
                           std::string name = "perf_" + build.param;
                           std::ranges::replace(name, '.', '_');
                           return name;
                         });

// perf 7.3 first probes a hybrid machine with events of its own.
TEST_P(RealPerf, WorkloadCountsTheSameOnEachMachine) {
  for (const std::string machine : {"sapphire-rapids", "zen4", "neoverse"}) {
    EXPECT_THAT(rows("--machine " + machine, "-e cycles,instructions", {0}),
                ElementsAre("2014000000", "2456000000"))
        << machine;
  }
  EXPECT_THAT(
      rows("--machine alder-lake", "-e cycles", {0, 2}),
      UnorderedElementsAre("2014000000 cpu_core/cycles/", "<not counted> cpu_atom/cycles/"));
  EXPECT_THAT(rows("--machine kvm-guest", "-e cycles,page-faults", {0}),
              ElementsAre("<not supported>", "9084"));
}

TEST_P(RealPerf, FindsTheModelsTopdownMetrics) {
  const std::string intel = stat("--machine sapphire-rapids", "-C 0 -M TopdownL1");
  EXPECT_THAT(intel, ContainsRegex("25\\.0 % +tma_retiring"));
  EXPECT_THAT(intel, ContainsRegex("54\\.0 % +tma_backend_bound"));
  // 6.1 has no table for Zen 4, and crashes on a hybrid machine's metrics.
  if (GetParam() == "6.1") return;
  const std::string hybrid = stat("--machine alder-lake", "-a -M TopdownL1");
  EXPECT_THAT(hybrid, ContainsRegex("53\\.7 % +tma_backend_bound"));
  EXPECT_THAT(hybrid, ContainsRegex("52\\.9 % +tma_backend_bound"));
  const std::string amd = stat("--machine zen4", "-a -M PipelineL1");
  for (const char* share : {"30.0 % +retiring", "6.0 % +bad_speculation", "20.0 % +frontend_bound",
                            "34.0 % +backend_bound", "10.0 % +smt_contention"}) {
    EXPECT_THAT(amd, ContainsRegex(share));
  }
}

TEST_P(RealPerf, AddsUpUncoreBoxesForEachSocket) {
  EXPECT_THAT(rows("--machine sapphire-rapids", "-a --per-socket -e unc_cha_clockticks", {0, 2}),
              ElementsAre("S0 7212000000", "S1 7240848000"));
  EXPECT_THAT(rows("--machine sapphire-rapids --rate imc/cas_count_read/=16384",
                   "-a -e uncore_imc/cas_count_read/", {0, 1}),
              ElementsAre("4.00 MiB"));
}

TEST_P(RealPerf, TellsTheL3sOfOnePackageApart) {
  if (GetParam() == "6.1") GTEST_SKIP() << "perf 6.1 has no --per-cache";
  EXPECT_THAT(rows("--machine zen4", "-a --per-cache -e cycles", {0, 2}),
              ElementsAre("S0-D0-L3-ID0 8036000000", "S0-D0-L3-ID2 8052000000",
                          "S0-D0-L3-ID4 8068000000", "S0-D0-L3-ID6 8084000000"));
}

TEST_P(RealPerf, LosesACounterToTheWatchdog) {
  const std::string six = "branches,branches,branches,branches,branches,branches";
  EXPECT_THAT(stat("--machine zen4", "-e {" + six + "}"), HasSubstr("disabling the NMI watchdog"));
  EXPECT_THAT(rows("--machine zen4 --fault watchdog:off", "-e {" + six + "}", {0}),
              testing::Each("490500000"));
  // A weak group that is too big breaks up, and ten events share five counters.
  const auto shared =
      rows("--machine zen4", "-e {" + six + ",branches,branches,branches,branches}:W", {0, 4});
  EXPECT_EQ(shared, std::vector<std::string>(10, "490500000 50.00"));
}

TEST_P(RealPerf, MeetsEachFault) {
  EXPECT_THAT(rows("--cpus 2 --fault refuse:cycles --fault pinned-error:branches",
                   "-a -e cycles,branches:D,instructions", {0}),
              ElementsAre("<not supported>", "<not counted>", "4808000000"));
  EXPECT_THAT(rows("--cpus 2 --fault offline:1", "-a -A -e cycles", {1, 4}),
              ElementsAre("2000000000 1000000000", "1001000000 500000000"));
  EXPECT_THAT(rows("--cpus 32 --fault descriptors:20:100", "-a -e cycles", {0}),
              ElementsAre("64992000000"));
  EXPECT_THAT(rows("--fault paranoid:2", "-e cycles", {0, 2}), ElementsAre("1510500000 cycles:u"));
  EXPECT_THAT(rows("--fault needs-exclude-guest", "-e cycles", {0}), ElementsAre("2014000000"));
}

TEST_P(RealPerf, RepeatsDifferSoThatAMeanShows) {
  if (GetParam() == "6.1") GTEST_SKIP() << "perf 6.1 prints the last run's count, on a host too";
  // Each run has a new thread: the mean is the second's.
  EXPECT_THAT(rows("--cpus 1", "-r 3 -e cycles", {0}), ElementsAre("2028000000"));
  // And here a new step.
  EXPECT_THAT(rows("--cpus 1", "-r 3 -a -e cycles", {0}), ElementsAre("2082000000"));
}

}  // namespace
}  // namespace perfrig::harness
