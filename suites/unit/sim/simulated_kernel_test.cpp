#include "harness/sim/simulated_kernel.h"

#include "perfrig/counting/read_format.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

class Model : public testing::Test {
 protected:
  int open(int cpu, bool disabled, std::optional<int> leader = {},
           std::uint32_t type = PERF_TYPE_SOFTWARE) {
    perf_event_attr attr{};
    attr.type = type;
    attr.disabled = disabled;
    attr.read_format = kGroupReadFormat;
    return kernel.open(attr, {.cpu = Cpu{cpu}}, leader);
  }
  std::uint64_t new_ipis() { return kernel.ipis() - std::exchange(seen, kernel.ipis()); }

  SimulatedKernel kernel{
      {.online = CpuMap::first(2), .possible = CpuMap::first(3), .hardware_counters = 1}};
  std::array<std::uint64_t, 16> words{};
  std::uint64_t seen = 0;
};

TEST_F(Model, OpenInterruptsOnlyForTheFirstOrAnEnabledEvent) {
  const int leader = open(1, true);
  EXPECT_EQ(new_ipis(), 1);
  open(1, true);
  open(1, false, leader);
  open(0, false);
  EXPECT_EQ(new_ipis(), 0);
  open(1, false);
  EXPECT_EQ(new_ipis(), 1);
}

TEST_F(Model, CallInterruptsOnlyIfItHasSomethingToDo) {
  const int fd = open(1, true);
  new_ipis();
  kernel.disable(fd);
  kernel.read(fd, words);
  EXPECT_EQ(new_ipis(), 0);
  kernel.enable(fd);
  kernel.enable(fd);
  EXPECT_EQ(new_ipis(), 1);
  kernel.read(fd, words);
  kernel.disable(fd);
  kernel.close(fd);
  EXPECT_EQ(new_ipis(), 3);
}

TEST_F(Model, MultiplexedOutEventIsReadWithoutAnInterrupt) {
  const int first = open(1, false, {}, PERF_TYPE_HARDWARE);
  const int second = open(1, false, {}, PERF_TYPE_HARDWARE);
  new_ipis();
  kernel.read(first, words);
  kernel.read(second, words);
  EXPECT_EQ(new_ipis(), 1);
}

TEST_F(Model, RefusesAsTheKernelDoes) {
  const int leader = open(0, true, {}, PERF_TYPE_HARDWARE);
  const int member = open(0, false, leader);
  EXPECT_EQ(open(2, true), -ENODEV);
  EXPECT_EQ(open(3, true), -EINVAL);
  EXPECT_EQ(open(1, false, leader), -EINVAL);
  EXPECT_EQ(open(0, false, member), -EINVAL);
  EXPECT_EQ(open(0, false, leader, PERF_TYPE_RAW), -EINVAL);
  EXPECT_EQ(open(0, false, 99), -EBADF);
  EXPECT_EQ(kernel.read(leader, std::span(words).first(6)), -ENOSPC);
}

TEST_F(Model, OfflineCpuShrinksAGroupReadToOneMember) {
  const int leader = open(1, false);
  open(1, false, leader);
  EXPECT_EQ(kernel.read(leader, words), 56);
  kernel.set_online(Cpu{1}, false);
  EXPECT_EQ(kernel.read(leader, words), 40);
}

TEST_F(Model, SecondCloseIsNoticed) {
  const int fd = open(0, true);
  EXPECT_EQ(kernel.close(fd), 0);
  EXPECT_EQ(kernel.close(fd), -EBADF);
  EXPECT_EQ(kernel.stray_calls(), 1);
}

}  // namespace
}  // namespace perfrig::harness
