// The workloads on a simulated kernel, which has the hardware PMU and the faults that a host lacks.
#include <algorithm>
#include <csignal>

#include "harness/check/machine/verify.h"
#include "harness/results/exit_status.h"
#include "harness/results/steps.h"
#include "harness/sim/simulated_kernel.h"
#include "harness/snapshots/generator.h"
#include "perfrig/topology/cpu_files.h"
#include "suites/support/support.h"
#include "suites/support/workloads.h"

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
    live.map = [](int, std::size_t) -> std::unique_ptr<EventPages> {
      throw Unavailable("the simulator's events have no pages");
    };
    live.most_threads = 1;
  }

  std::uint64_t turns_a_millisecond = 10'000;
  SimulatedKernel kernel;
  MemorySysfs sysfs = generate_machine({.cores = 2});
  LiveMachine live{kernel, sysfs};
};

TEST(HardwareWorkloads, PassOnASoundPmuAndLeaveNothingBehind) {
  SimulatedHost host;
  EXPECT_EQ(judged(hardware_workloads, "hardware-instructions", host.live).result,
            kInstructionsPerTurn ? Result::kPass : Result::kSkip);
  const Judgement capacity = judged(hardware_workloads, "hardware-group-size", host.live);
  EXPECT_EQ(capacity.result, Result::kPass);
  EXPECT_THAT(capacity.detail, HasSubstr("4 counters"));
  const Judgement multiplexing = judged(hardware_workloads, "hardware-multiplexing", host.live);
  EXPECT_EQ(multiplexing.result, Result::kPass);
  EXPECT_THAT(multiplexing.detail, HasSubstr("8 events"));
  EXPECT_EQ(host.kernel.open_descriptors(), 0U);
  EXPECT_EQ(host.kernel.affinity(), CpuMap::first(2));
}

TEST(HardwareWorkloads, FailAPmuThatCountsTooLittle) {
  if (!kInstructionsPerTurn) GTEST_SKIP() << "this architecture has no counted loop";
  SimulatedHost host;
  host.turns_a_millisecond = 100'000;
  const Judgement judgement = judged(hardware_workloads, "hardware-instructions", host.live);
  EXPECT_EQ(judgement.result, Result::kFail);
  EXPECT_THAT(judgement.detail, HasSubstr("4 of 4 counters are wrong"));
}

TEST(HardwareWorkloads, RunOnEachCorePmuOfAHybridMachine) {
  SimulatedHost host({.online = CpuMap::first(2), .cpuset = CpuMap::of({1})});
  host.sysfs = {{kCpuFolder + "/online", "0-1"},
                {kPmuFolder + "/cpu_core/type", "4"},
                {kPmuFolder + "/cpu_core/cpus", "0"},
                {kPmuFolder + "/cpu_atom/type", "10"},
                {kPmuFolder + "/cpu_atom/cpus", "1"}};
  const Judgement judgement = judged(hardware_workloads, "hardware-group-size", host.live);
  EXPECT_EQ(judgement.result, Result::kSkip);
  EXPECT_THAT(judgement.detail, HasSubstr("cpu_atom: 4 counters"));
  EXPECT_THAT(judgement.detail, HasSubstr("cpu_core: this process may run on none"));
}

TEST(HardwareWorkloads, AreSkippedWithoutAPmu) {
  SimulatedHost host({.online = CpuMap::first(2), .hardware_counters = 0});
  for (const Workload& workload : hardware_workloads) {
    const Judgement judgement = workload.judge(host.live);
    EXPECT_EQ(judgement.result, Result::kSkip);
    EXPECT_THAT(judgement.detail, HasSubstr("no hardware PMU"));
  }
}

TEST(SamplingWorkloads, AreSkippedSinceTheSimulatorRefusesToSample) {
  const SimulatedHost host;
  for (const char* name : {"software-sampling", "hardware-overflow"}) {
    const Judgement judgement = judged(mapped_workloads, name, host.live);
    EXPECT_EQ(judgement.result, Result::kSkip);
    EXPECT_THAT(judgement.detail, HasSubstr("refuses to sample"));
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

TEST(VerifyMachine, AUserWhoMayCountNothingIsNotToldThatThereIsNoPmu) {
  SimulatedHost host({.online = CpuMap::first(2), .paranoid = 3});
  EXPECT_THAT(judged(hardware_workloads, "hardware-group-size", host.live).detail,
              HasSubstr("perf_event_paranoid"));
}

TEST(VerifyMachine, AWorkloadThatBreaksIsNoFailureAndCostsNoOtherCheck) {
  SimulatedHost host;
  host.live.loop = [](std::uint64_t) { throw std::runtime_error("no loop"); };
  const Results run = verify_simulated(host);
  EXPECT_EQ(std::ranges::count(run.checks, "hardware-group-size", &Check::name), 0);
  EXPECT_EQ(simulated_result(run, "perf-event-paranoid"), Result::kPass);
  EXPECT_THAT(run.unfinished, testing::ElementsAre(Unfinished{.detail = "no loop"}));
}

TEST(VerifyMachine, AnInterruptLeavesTheChecksBeforeIt) {
  SimulatedHost host;
  host.live.loop = [](std::uint64_t) { throw Interrupted(SIGINT); };
  const Results run = verify_simulated(host);
  EXPECT_EQ(simulated_result(run, "cpu-lists"), Result::kPass);
  EXPECT_TRUE(ended_by(run, Unfinished::Cause::kInterrupted));
}

}  // namespace
}  // namespace perfrig::harness::machine_checks
