// Tests whose body is the served program: each starts itself again, on a simulated machine.
#pragma once

#include <linux/perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>

#include "harness/sim/serve/serve.h"
#include "harness/snapshots/built_in.h"
#include "perfrig/support/error.h"
#include "suites/support/support.h"

namespace perfrig::harness {

// Every event of open_cycles() counts this in a step, on every CPU.
inline constexpr std::uint64_t kCyclesInAStep = 1'000'000;

inline SimMachine machine_of(const Sysfs& sysfs) {
  SimMachine machine = simulated_machine(sysfs);
  machine.rates.push_back(parse_rate("cycles=1e6", sysfs));
  return machine;
}

inline bool is_inside() { return std::getenv("PERFRIG_TEST_IS_SERVED") != nullptr; }

class NeedsListener : public ::testing::Test {
 protected:
  void SetUp() override {
    if (is_inside()) return;
    const MemorySysfs sysfs = plain_machine(1);
    try {
      serve({{"true"}}, sysfs, machine_of(sysfs));
    } catch (const Unavailable& why) {
      GTEST_SKIP() << why.what();
    }
  }
};

// Outside, runs this test again inside, and gives what was seen of it. Inside, gives nothing.
inline std::optional<Served> served_again(const Sysfs& sysfs, const SimMachine& machine) {
  if (is_inside()) return std::nullopt;
  const ::testing::TestInfo& test = *::testing::UnitTest::GetInstance()->current_test_info();
  const std::string name = std::string(test.test_suite_name()) + "." + test.name();
  Served served = serve({.arguments = {own_program(), "--gtest_filter=" + name},
                         .environment = {{"PERFRIG_TEST_IS_SERVED", "1"}, {"GTEST_OUTPUT", {}}}},
                        sysfs, machine, Tracing::kOn);
  EXPECT_THAT(served.finished.out, ::testing::HasSubstr("[  PASSED  ] 1 test"))
      << served.finished.err;
  return served;
}

inline std::optional<Served> served_again(int cpus = 8) {
  const MemorySysfs sysfs = plain_machine(cpus);
  return served_again(sysfs, machine_of(sysfs));
}

inline perf_event_attr cycles_attr() {
  perf_event_attr attr{};
  attr.size = sizeof attr;
  return attr;
}

// These give minus the errno.
inline long or_errno(long result) { return result < 0 ? -errno : result; }

inline int open_attr(const void* attr, int pid, int cpu, int leader = -1, unsigned long flags = 0) {
  return static_cast<int>(or_errno(::syscall(SYS_perf_event_open, attr, pid, cpu, leader, flags)));
}

inline int open_cycles(int cpu, unsigned long flags = 0) {
  const perf_event_attr attr = cycles_attr();
  return open_attr(&attr, -1, cpu, -1, flags);
}

inline long count_of(int fd) {
  long count = 0;
  const long result = or_errno(::read(fd, &count, sizeof count));
  return result < 0 ? result : count;
}

inline long id_of(int fd) {
  long id = 0;
  const long result = or_errno(::ioctl(fd, PERF_EVENT_IOC_ID, &id));
  return result < 0 ? result : id;
}

inline long move_to(int cpu, pid_t thread = 0) {
  cpu_set_t mask{};
  CPU_SET(static_cast<std::size_t>(cpu), &mask);
  return or_errno(::sched_setaffinity(thread, sizeof mask, &mask));
}

// A child whose status is what `body` gives.
inline pid_t start_child(const std::function<int()>& body) {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(body());
  return child;
}

inline int status_of(pid_t child) {
  int status = -1;
  ::waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

inline double figure_of(const Served& served, Phase phase, Quantity::Kind figure) {
  return served.costs.at(phase).figures.at(figure);
}

}  // namespace perfrig::harness
