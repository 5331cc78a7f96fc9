// Each known answer of a PMU, against sound doubles of the kernel and faulty ones.
#include <atomic>
#include <condition_variable>
#include <set>

#include "harness/check/machine/verify.h"
#include "perfrig/topology/cpu_files.h"
#include "suites/support/pmu_double.h"
#include "suites/support/support.h"
#include "suites/support/workloads.h"

namespace perfrig::harness::machine_checks {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using CounterPlace = PmuFaults::Place;

class KnownAnswers : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!kInstructionsPerTurn) GTEST_SKIP() << "this architecture has no counted loop";
  }

  // Every check passes but these.
  static void expect_only(const PmuQuirks& quirks, const std::map<std::string, Result>& others) {
    PmuDouble kernel(quirks);
    const CpuMap affinity = allowed_cpus(kernel);
    for (const auto* topic : {&hardware_workloads, &mapped_workloads, &uncore_workloads}) {
      for (const Workload& check : *topic) {
        const Judgement judgement = check.judge(kernel.live);
        const auto other = others.find(check.name);
        EXPECT_EQ(judgement.result, other == others.end() ? Result::kPass : other->second)
            << check.name << ": " << judgement.detail;
      }
    }
    EXPECT_EQ(kernel.open_descriptors(), 0U);
    EXPECT_EQ(allowed_cpus(kernel), affinity);
  }

  static std::string detail(const std::string& name, Result result, const PmuFaults& faults,
                            const PmuQuirks& quirks = {}) {
    PmuDouble kernel(quirks);
    kernel.faults = faults;
    kernel.live.retries.attempts = 2;
    const Judgement judgement = judged(all_workloads(), name, kernel.live);
    EXPECT_EQ(judgement.result, result) << name << ": " << judgement.detail;
    return judgement.detail;
  }

  static std::string failure(const std::string& name, const PmuFaults& faults) {
    std::string text = detail(name, Result::kFail, faults);
    EXPECT_THAT(text, HasSubstr("\nEffect: "));
    return text;
  }

  static PmuFaults scaling(double factor, const std::function<bool(const CounterPlace&)>& where) {
    return {.count = [=](const CounterPlace& place, std::uint64_t amount) {
      return where(place) ? static_cast<std::uint64_t>(static_cast<double>(amount) * factor)
                          : amount;
    }};
  }

  static PmuFaults scaling(double factor, std::uint64_t event) {
    return scaling(factor, [=](const CounterPlace& place) { return place.event == event; });
  }
};

TEST_F(KnownAnswers, PassDespiteInterruptsAndSkidAndLeaveNothingBehind) { expect_only({}, {}); }

TEST_F(KnownAnswers, PassOnEachPmuOfAHybridMachine) {
  expect_only({.hybrid = true}, {});
  EXPECT_THAT(detail("hardware-group-size", Result::kPass, {}, {.hybrid = true}),
              AllOf(HasSubstr("cpu_core: 4 counters"), HasSubstr("cpu_atom: 3 counters")));
}

TEST_F(KnownAnswers, UseEachPmusOwnEventsWhereGenericOnesCannotNameAPmu) {
  expect_only({.hybrid = true, .has_extended_types = false}, {});
}

TEST_F(KnownAnswers, PassWhileTheNmiWatchdogHoldsACounterAndSaySo) {
  const PmuQuirks quirks{.held_counters = 1, .nmi_watchdog = true};
  expect_only(quirks, {});
  EXPECT_THAT(detail("hardware-group-size", Result::kPass, {}, quirks), HasSubstr("NMI watchdog"));
}

TEST_F(KnownAnswers, WarnOfACounterThatAnotherProgramHolds) {
  expect_only({.held_counters = 1}, {{"hardware-group-size", Result::kWarn}});
}

TEST_F(KnownAnswers, NeitherPassNorFailWhileEveryCounterIsTaken) {
  std::map<std::string, Result> results{{"hardware-overflow", Result::kSkip},
                                        {"hardware-rdpmc", Result::kSkip}};
  for (const Workload& check : hardware_workloads) results[check.name] = Result::kSkip;
  results["hardware-group-size"] = Result::kWarn;
  expect_only({.held_counters = 4}, results);
}

TEST_F(KnownAnswers, SkipOnlyWhatAnOrdinaryUserMayNotCount) {
  expect_only({.paranoid = 2},
              {{"hardware-user-kernel", Result::kSkip}, {"uncore-counters", Result::kSkip}});
}

TEST_F(KnownAnswers, SkipOnlyWhatASmallPmuLacks) {
  expect_only(
      {.has_branches = false, .has_interrupt = false, .offers_rdpmc = false, .has_uncore = false},
      {{"hardware-branches", Result::kSkip},
       {"hardware-overflow", Result::kSkip},
       {"hardware-rdpmc", Result::kSkip},
       {"uncore-counters", Result::kSkip}});
}

TEST_F(KnownAnswers, UseCyclesOnAPmuThatHasNothingElse) {
  expect_only({.has_instructions = false, .has_branches = false},
              {{"hardware-instructions", Result::kSkip},
               {"hardware-branches", Result::kSkip},
               {"hardware-determinism", Result::kSkip}});
}

TEST_F(KnownAnswers, CountTheKernelTooOnAPmuThatCannotLeaveItOut) {
  expect_only({.has_mode_filter = false},
              {{"hardware-user-kernel", Result::kSkip}, {"hardware-determinism", Result::kSkip}});
}

TEST_F(KnownAnswers, PassOnAPmuThatCountsOnlyWithExcludeGuest) {
  expect_only({.needs_exclude_guest = true}, {});
}

TEST_F(KnownAnswers, AskForRdpmcWhereThePmuWantsThat) {
  detail("hardware-rdpmc", Result::kPass, {}, {.rdpmc_on_request = true});
}

TEST_F(KnownAnswers, ThrottledSamplingIsASkipThatNamesTheSetting) {
  EXPECT_THAT(detail("hardware-overflow", Result::kSkip, {}, {.throttled_after = 3}),
              HasSubstr("perf_event_max_sample_rate"));
}

TEST_F(KnownAnswers, PassThoughEachInterruptNearTheEndOfALoopSkidsIntoTheKernel) {
  constexpr std::uint64_t kPeriod = 2'000'000;
  constexpr std::uint64_t kSkid = 50'000;
  PmuDouble kernel;
  std::atomic<std::uint64_t> length = 1;
  kernel.live.loop = [&, loop = kernel.live.loop](std::uint64_t turns) {
    length = 2 * turns;
    loop(turns);
  };
  kernel.faults.samples = [&](std::uint64_t overflow) {
    return ((overflow + 1) * kPeriod + kSkid) % length.load() <= kSkid ? 0 : 1;
  };
  const Judgement judgement = judged(mapped_workloads, "hardware-overflow", kernel.live);
  EXPECT_EQ(judgement.result, Result::kPass) << judgement.detail;
}

TEST_F(KnownAnswers, AnEventWithoutATurnFailsUnlessTurnsWereSetLong) {
  for (const auto& [turn_ms, result] : {std::pair{"4", Result::kFail}, {"125", Result::kSkip}}) {
    PmuDouble kernel;
    kernel.sysfs.set(kPmuFolder + "/cpu/perf_event_mux_interval_ms", turn_ms);
    kernel.live.retries.attempts = 1;
    kernel.faults.never_rotates = true;
    const Judgement judgement = judged(hardware_workloads, "hardware-multiplexing", kernel.live);
    EXPECT_EQ(judgement.result, result) << judgement.detail;
  }
}

TEST_F(KnownAnswers, NameTheCpusThatWereOutOfReach) {
  EXPECT_THAT(detail("hardware-branches", Result::kPass, {}, {.cpuset = CpuMap::of({1})}),
              HasSubstr("on CPU 1 (this process may not run on CPUs 0,2)"));
}

TEST_F(KnownAnswers, TryAllCpusAtOnce) {
  PmuDouble kernel({.cpus = 8});
  std::mutex mutex;
  std::condition_variable arrival;
  std::set<Cpu> looping;
  bool met = true;
  kernel.live.loop = [&, loop = kernel.live.loop](std::uint64_t turns) {
    std::unique_lock lock(mutex);
    looping.insert(kernel.current_cpu());
    arrival.notify_all();
    met = met &&
          arrival.wait_for(lock, std::chrono::seconds(60), [&] { return looping.size() == 8; });
    loop(turns);
  };
  EXPECT_EQ(judged(hardware_workloads, "hardware-branches", kernel.live).result, Result::kPass);
  EXPECT_TRUE(met);
}

// In the double's time, at a billion turns a second, and with one CPU after the other.
TEST_F(KnownAnswers, AskUnderASecondsWorkOfTwoCpus) {
  PmuDouble kernel({.cpus = 2});
  kernel.live.most_threads = 1;
  for (const auto* topic : {&hardware_workloads, &mapped_workloads, &uncore_workloads}) {
    for (const Workload& check : *topic) EXPECT_EQ(check.judge(kernel.live).result, Result::kPass);
  }
  EXPECT_LT(kernel.now(), std::chrono::seconds(1));
}

TEST_F(KnownAnswers, FailAPmuThatOpensButDoesNotCount) {
  const PmuFaults dead = scaling(0, [](const CounterPlace&) { return true; });
  for (const char* name :
       {"hardware-instructions", "hardware-branches", "hardware-cycles", "hardware-group-size"}) {
    EXPECT_THAT(failure(name, dead), HasSubstr("Known cause: a hypervisor that announces"));
  }
  for (const char* name : {"hardware-determinism", "hardware-overflow", "hardware-rdpmc"}) {
    detail(name, Result::kSkip, dead);
  }
}

TEST_F(KnownAnswers, FailOneDeadCounterOfOneCpuAndNameIt) {
  const PmuFaults faults =
      scaling(0, [](const CounterPlace& it) { return it.cpu == Cpu{2} && it.counter == 3; });
  for (const char* name : {"hardware-instructions", "hardware-branches"}) {
    EXPECT_THAT(failure(name, faults), AllOf(HasSubstr("on CPU 2: "), HasSubstr("1 of 4 counters"),
                                             HasSubstr("Known cause: a host or firmware")));
  }
}

TEST_F(KnownAnswers, FailOnlyTheEventThatIsOffByAFewThousandths) {
  for (const double factor : {0.997, 1.003}) {
    failure("hardware-branches", scaling(factor, PERF_COUNT_HW_BRANCH_INSTRUCTIONS));
    failure("hardware-instructions", scaling(factor, PERF_COUNT_HW_INSTRUCTIONS));
    detail("hardware-branches", Result::kPass, scaling(factor, PERF_COUNT_HW_INSTRUCTIONS));
  }
}

TEST_F(KnownAnswers, FailACounterThatJumpsWhenItIsSwitched) {
  failure("hardware-instructions", {.count = [](const CounterPlace&, std::uint64_t amount) {
            return amount < 1000 ? amount + 10'000'000 : amount;
          }});
}

TEST_F(KnownAnswers, FailCyclesThatNoProcessorCouldHave) {
  EXPECT_THAT(failure("hardware-cycles", scaling(1.0 / 64, PERF_COUNT_HW_CPU_CYCLES)),
              HasSubstr("0.05 GHz"));
  EXPECT_THAT(failure("hardware-cycles", scaling(4, PERF_COUNT_HW_CPU_CYCLES)), HasSubstr("GHz"));
}

TEST_F(KnownAnswers, FailModesThatDoNotAddUp) {
  EXPECT_THAT(failure("hardware-user-kernel", {.ignores_mode_filter = true}),
              HasSubstr("ignores the privilege filter"));
  EXPECT_THAT(failure("hardware-user-kernel", {.counts_no_kernel = true}),
              HasSubstr(" 0 in the kernel"));
}

TEST_F(KnownAnswers, FailCountsThatDifferFromRunToRun) {
  std::map<Cpu, std::uint64_t> runs;
  const auto noisy = [&](const CounterPlace& place, std::uint64_t amount) {
    return amount < 100'000 ? amount : amount + ++runs[place.cpu] % 5 * 4000;
  };
  failure("hardware-determinism", {.count = noisy});
}

TEST_F(KnownAnswers, FailMultiplexingThatIsNotAccountedFor) {
  failure("hardware-multiplexing", {.hides_multiplexing = true});
}

TEST_F(KnownAnswers, FailOverflowsThatGiveNoSamplesTooFewOrTooMany) {
  EXPECT_THAT(failure("hardware-overflow", {.samples = [](std::uint64_t) { return 0; }}),
              HasSubstr("does not deliver the PMU's interrupt"));
  failure("hardware-overflow", {.samples = [](std::uint64_t n) { return n == 0 ? 1 : 0; }});
  failure("hardware-overflow", {.samples = [](std::uint64_t n) { return n % 4 == 0 ? 0 : 1; }});
  failure("hardware-overflow", {.samples = [](std::uint64_t) { return 2; }});
}

TEST_F(KnownAnswers, FailATimerThatGivesNoSamplesButNotOneThatLoadCouldDelay) {
  failure("software-sampling", {.samples = [](std::uint64_t) { return 0; }});
  detail("software-sampling", Result::kSkip,
         {.samples = [](std::uint64_t n) { return n % 2 == 0 ? 1 : 0; }});
}

TEST_F(KnownAnswers, FailRdpmcThatTrapsOrDisagreesWithRead) {
  EXPECT_THAT(failure("hardware-rdpmc", {.rdpmc_traps = true}), HasSubstr("crash"));
  EXPECT_THAT(failure("hardware-rdpmc", {.wrong_width = 64}), HasSubstr("wrong counts"));
}

TEST_F(KnownAnswers, FailUncoreCountersThatMustMoveAndDoNot) {
  const auto no_energy = [](const std::string& pmu, Cpu cpu) {
    return pmu == "power" && cpu == Cpu{2};
  };
  EXPECT_THAT(failure("uncore-counters", {.stands_still = no_energy}),
              HasSubstr("standing still: power on CPU 2"));
  const auto no_memory = [](const std::string& pmu, Cpu) { return pmu.starts_with("uncore_imc"); };
  EXPECT_THAT(failure("uncore-counters", {.stands_still = no_memory}),
              HasSubstr("standing still: uncore_imc on CPUs 0,2"));
}

TEST_F(KnownAnswers, PassEmptyMemoryChannelsAndUnusedLinksAndNameWhatWasNotTried) {
  const auto unused = [](const std::string& pmu, Cpu cpu) {
    return pmu == "uncore_upi_0" || pmu == "uncore_imc_1" ||
           (pmu == "uncore_imc_0" && cpu == Cpu{2});
  };
  EXPECT_THAT(detail("uncore-counters", Result::kPass, {.stands_still = unused}),
              AllOf(HasSubstr("moving: power, uncore_imc;"), HasSubstr("uncore_upi on CPUs 0,2"),
                    HasSubstr("that runs: cstate_pkg")));
}

}  // namespace
}  // namespace perfrig::harness::machine_checks
