// The workloads on a simulated kernel, which has the hardware PMU and the faults that a host lacks.
#include <algorithm>

#include "harness/check/machine/verify.h"
#include "harness/results/exit_status.h"
#include "harness/sim/simulated_kernel.h"
#include "harness/snapshots/generator.h"
#include "perfrig/topology/cpu_files.h"
#include "suites/support/support.h"

namespace perfrig::harness::machine_checks {
namespace {

using ::testing::HasSubstr;

struct SimulatedHost {
  explicit SimulatedHost(SimMachine machine = {.online = CpuMap::first(2)})
      : kernel(std::move(machine)) {
    // The simulator counts 20,000 instructions a millisecond, and a turn has two.
    live.loop = [this](std::uint64_t turns) {
      kernel.run_for(std::chrono::milliseconds(turns / turns_a_millisecond));
    };
  }

  std::uint64_t turns_a_millisecond = 10'000;
  SimulatedKernel kernel;
  MemorySysfs sysfs = generate_machine({.cores = 2});
  LiveMachine live{kernel, sysfs};
};

TEST(HardwareWorkloads, PassOnASoundPmuAndLeaveNothingBehind) {
  SimulatedHost host;
  EXPECT_EQ(check_instructions(host.live).result,
            kInstructionsPerTurn ? Result::kPass : Result::kSkip);
  const Judgement capacity = check_group_capacity(host.live);
  EXPECT_EQ(capacity.result, Result::kPass);
  EXPECT_THAT(capacity.detail, HasSubstr("4 counters"));
  const Judgement multiplexing = check_multiplexing(host.live);
  EXPECT_EQ(multiplexing.result, Result::kPass);
  EXPECT_THAT(multiplexing.detail, HasSubstr("8 events"));
  EXPECT_EQ(host.kernel.open_descriptors(), 0U);
  EXPECT_EQ(host.kernel.affinity(), CpuMap::first(2));
}

TEST(HardwareWorkloads, FailAPmuThatCountsTooLittle) {
  if (!kInstructionsPerTurn) GTEST_SKIP() << "this architecture has no counted loop";
  SimulatedHost host;
  host.turns_a_millisecond = 1'000'000;
  const Judgement judgement = check_instructions(host.live);
  EXPECT_EQ(judgement.result, Result::kFail);
  EXPECT_THAT(judgement.detail, HasSubstr("20000000 instructions counted 200000"));
}

TEST(HardwareWorkloads, RunOnEachCorePmuOfAHybridMachine) {
  SimulatedHost host({.online = CpuMap::first(2), .cpuset = CpuMap::of({1})});
  host.sysfs = {{kPmuFolder + "/cpu_core/type", "4"},
                {kPmuFolder + "/cpu_core/cpus", "0"},
                {kPmuFolder + "/cpu_atom/type", "10"},
                {kPmuFolder + "/cpu_atom/cpus", "1"}};
  const Judgement judgement = check_group_capacity(host.live);
  EXPECT_EQ(judgement.result, Result::kSkip);
  EXPECT_THAT(judgement.detail, HasSubstr("cpu_atom: 4 counters"));
  EXPECT_THAT(judgement.detail, HasSubstr("cpu_core: this process may run on none"));
}

TEST(HardwareWorkloads, AreSkippedWithoutAPmu) {
  SimulatedHost host({.online = CpuMap::first(2), .hardware_counters = 0});
  for (Workload* workload : {check_instructions, check_group_capacity, check_multiplexing}) {
    const Judgement judgement = workload(host.live);
    EXPECT_EQ(judgement.result, Result::kSkip);
    EXPECT_THAT(judgement.detail, HasSubstr("no hardware PMU"));
  }
}

TEST(Access, IsProbedNotInferred) {
  const Access access =
      probe_access(SimulatedHost({.online = CpuMap::first(2), .paranoid = 1}).live);
  EXPECT_TRUE(access.own_kernel_code);
  EXPECT_FALSE(access.cpu_wide);
}

Result simulated_result(const Results& run, const std::string& name) {
  return std::ranges::find(run.checks, name, &Check::name)->result;
}

Results verify_simulated(SimulatedHost& host) {
  const Machine machine{.sysfs = std::make_unique<MemorySysfs>(host.sysfs),
                        .topology = load_topology(host.sysfs)};
  return verify_machine(machine, host.live);
}

TEST(VerifyMachine, AUserWhoMayCountNothingGetsSkipsAndNoVerdict) {
  SimulatedHost host({.online = CpuMap::first(2), .paranoid = 3});
  const Results run = verify_simulated(host);
  // From the run alone, so that its report ends as the command did.
  EXPECT_EQ(exit_status(run), kExitSkipped);
  EXPECT_EQ(simulated_result(run, "perf-event-paranoid"), Result::kWarn);
  for (const char* name : {"page-faults", "cpu-clock", "group-read", "hardware-instructions"}) {
    EXPECT_EQ(simulated_result(run, name), Result::kSkip) << name;
  }
}

TEST(VerifyMachine, ACounterThatOpensButCannotBeReadFails) {
  SimulatedHost host({.online = CpuMap::first(2), .hardware_counters = 0});
  host.kernel.on_call = [](const SimCall& call) {
    return call.kind == SimCall::Kind::kRead ? EIO : 0;
  };
  const Results run = verify_simulated(host);
  EXPECT_THAT(run.unfinished, testing::IsEmpty());
  EXPECT_EQ(simulated_result(run, "page-faults"), Result::kFail);
}

TEST(WithRetries, FailsOnlyIfEveryAttemptDoes) {
  SimulatedHost host;
  const auto outcome = [&](std::vector<Result> results) {
    std::size_t next = 0;
    return with_retries(host.live, [&] { return Judgement{results.at(next++)}; }).result;
  };
  constexpr Result kFail = Result::kFail;
  EXPECT_EQ(outcome({kFail, kFail, kFail, Result::kPass}), Result::kPass);
  EXPECT_EQ(outcome({kFail, Result::kSkip, kFail, kFail}), Result::kSkip);
  EXPECT_EQ(outcome({kFail, kFail, kFail, kFail}), kFail);
  host.live.deadline = {};
  EXPECT_EQ(outcome({Result::kSkip}), Result::kSkip);
  EXPECT_EQ(outcome({kFail, Result::kPass}), Result::kPass);
}

}  // namespace
}  // namespace perfrig::harness::machine_checks
