// Threads, their CPUs, and the events that they inherit.
#include "suites/unit/sim/modelled.h"

namespace perfrig::harness {
namespace {

// A tool, thread 10, and the workload that it has started, thread 11.
class SimThreads : public testing::Test {
 protected:
  SimThreads() {
    kernel.call_from(10);
    kernel.add_thread(11, 10);
    attr.inherit = true;
  }

  // In the first step, on CPU 0, of the thread that was the nth to be counted.
  static std::uint64_t cycles(std::uint64_t nth) { return 2'000'000'000 + 14'000'000 * nth; }

  Modelled m{"zen4"};
  SimulatedKernel& kernel = m.kernel;
  perf_event_attr attr = m.attr("cycles");
};

TEST_F(SimThreads, WorkloadCountsFromItsExecWithAllItsChildren) {
  attr.disabled = attr.enable_on_exec = true;
  const int fd = kernel.open(attr, {.thread = 11}, {});
  EXPECT_EQ(m.read(fd), Reading{});
  kernel.exec(11);
  kernel.add_thread(12, 11);
  kernel.add_thread(13, 12);
  for (const pid_t thread : {12, 11}) kernel.exit(thread);
  EXPECT_FALSE(kernel.has_hung_up(fd));
  kernel.exit(13);
  EXPECT_TRUE(kernel.has_hung_up(fd));
  const Reading all{cycles(1) + cycles(2) + cycles(3), 3 * Modelled::kSecond,
                    3 * Modelled::kSecond};
  EXPECT_EQ(m.read(fd), all);
  EXPECT_EQ(m.read(fd), all);
  EXPECT_EQ(kernel.open(attr, {.thread = 11}, {}), -ESRCH);
  EXPECT_EQ(kernel.close(fd), 0);
}

TEST_F(SimThreads, CountIsTheSameWhetherAnExitComesBeforeOrAfterTheStep) {
  const int fd = kernel.open(attr, {.thread = 11}, {});
  const int cpu_wide = m.open("cycles");
  kernel.add_thread(12, 11);
  kernel.exit(12);
  kernel.disable(cpu_wide);
  kernel.exit(11);
  EXPECT_EQ(m.value(fd), cycles(1) + cycles(2));
}

TEST_F(SimThreads, ExecEnablesOnlyThatThreadsCopy) {
  attr.disabled = attr.enable_on_exec = true;
  const int fd = kernel.open(attr, {.thread = 0}, {});
  kernel.add_thread(12, 10);
  kernel.exec(12);
  EXPECT_EQ(m.read(fd), (Reading{cycles(1), Modelled::kSecond, Modelled::kSecond}));
  EXPECT_EQ(kernel.describe(fd)->site.thread, 10);
}

TEST_F(SimThreads, OnlyWhatAsksForItIsInherited) {
  const int all = kernel.open(attr, {.thread = 11}, {});
  attr.inherit_thread = true;
  const int threads = kernel.open(attr, {.thread = 11}, {});
  const int none = kernel.open(m.attr("cycles"), {.thread = 11}, {});
  attr.remove_on_exec = true;
  const int until_exec = kernel.open(attr, {.thread = 11}, {});
  kernel.add_thread(12, 11, true);
  kernel.add_thread(13, 11);
  kernel.exec(11);
  EXPECT_EQ(m.value(all), cycles(1) + cycles(2) + cycles(3));
  EXPECT_EQ(m.value(threads), cycles(1) + cycles(2));
  EXPECT_EQ(m.value(none), cycles(1));
  EXPECT_EQ(m.value(until_exec), cycles(2));
}

TEST_F(SimThreads, CallsReachTheCopiesOfAGroup) {
  const int leader = kernel.open(attr, {.thread = 11}, {});
  const int member = kernel.open(attr, {.thread = 11}, leader);
  kernel.add_thread(12, 11);
  kernel.disable(leader);
  kernel.run_for(SimulatedKernel::kStep);
  EXPECT_EQ(m.value(member), cycles(1) + cycles(2));
  kernel.exit(11);
  kernel.close(leader);
  EXPECT_EQ(m.read(member).enabled, 3 * Modelled::kSecond);
  kernel.close(member);
  kernel.exit(12);
  EXPECT_EQ(kernel.open_descriptors(), 0);
}

TEST_F(SimThreads, EachHasItsOwnAffinityAndPaysItsOwnIpis) {
  const int fd = m.open("cycles", 3);
  kernel.set_affinity(11, {{Cpu{3}, Cpu{5}}});
  kernel.set_affinity(11, {{Cpu{2}, Cpu{3}}});
  EXPECT_EQ(kernel.moves(), 1);
  kernel.add_thread(12, 11);
  CpuMap cpus;
  kernel.get_affinity(12, cpus);
  EXPECT_EQ(cpus.to_string(), "2-3");
  EXPECT_EQ(kernel.affinity().size(), 16);
  EXPECT_EQ(kernel.get_affinity(99, cpus), -ESRCH);
  for (const auto& [thread, ipis] : {std::pair{11, 0}, {10, 1}}) {
    kernel.call_from(thread);
    const std::uint64_t before = kernel.ipis();
    m.read(fd);
    EXPECT_EQ(kernel.ipis() - before, ipis);
  }
}

TEST_F(SimThreads, PrctlSwitchesOnlyTheCallersOwnEvents) {
  const int own = m.open("cycles");
  kernel.call_from(11);
  const int others = m.open("cycles");
  kernel.call_from(10);
  kernel.switch_own_events(false);
  kernel.run_for(SimulatedKernel::kStep);
  EXPECT_EQ(m.read(own).enabled, Modelled::kSecond);
  EXPECT_EQ(m.read(others).enabled, 2 * Modelled::kSecond);
}

TEST_F(SimThreads, CgroupsCountApart) {
  const auto open = [&](std::uint64_t cgroup) {
    return kernel.open(
        {.attr = attr, .site = {.cpu = Cpu{0}}, .flags = PERF_FLAG_PID_CGROUP, .cgroup = cgroup});
  };
  const std::array fds{open(500), open(400)};
  EXPECT_EQ(m.value(fds[0]), cycles(1));
  EXPECT_EQ(m.value(fds[1]), cycles(2));
}

}  // namespace
}  // namespace perfrig::harness
