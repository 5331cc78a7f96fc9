// Sleeps until an absolute time, as `perf stat -I` does, inside a time namespace.
#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "harness/check/machine/workloads.h"
#include "harness/system/process.h"

// Older C libraries do not name it.
#ifndef CLONE_NEWTIME
#define CLONE_NEWTIME 0x80
#endif

namespace perfrig::harness::machine_checks {

std::vector<Workload> namespace_workloads;

namespace {

// In a child, which exits with an errno or writes `sleep` to its standard output.
[[noreturn]] void sleep_in_namespace(NamespaceSleep sleep, const std::string& offsets) {
  if (::unshare(CLONE_NEWTIME) != 0 && ::unshare(CLONE_NEWUSER | CLONE_NEWTIME) != 0)
    ::_exit(errno);
  const int settings = ::open("/proc/self/timens_offsets", O_WRONLY);
  if (settings < 0 || ::write(settings, offsets.data(), offsets.size()) < 0) ::_exit(errno);
  const int entrance = ::open("/proc/self/ns/time_for_children", O_RDONLY);
  const std::chrono::nanoseconds outside = time_on(CLOCK_MONOTONIC);
  if (entrance < 0 || ::setns(entrance, CLONE_NEWTIME) != 0) ::_exit(errno);
  const std::chrono::nanoseconds start = time_on(CLOCK_MONOTONIC);
  const std::int64_t end = (start + sleep.asked).count();
  const timespec until{.tv_sec = static_cast<time_t>(end / 1'000'000'000),
                       .tv_nsec = static_cast<long>(end % 1'000'000'000)};
  while (::clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr) == EINTR) {
  }
  sleep.jump = start - outside;
  sleep.slept = time_on(CLOCK_MONOTONIC) - start;
  ::_exit(::write(STDOUT_FILENO, &sleep, sizeof sleep) < 0 ? errno : 0);
}

Judgement try_namespace_sleep(std::chrono::seconds offset) {
  NamespaceSleep sleep{.offset = offset, .asked = std::chrono::milliseconds(30)};
  const std::string offsets = fmt::format("{} {} 0\n", CLOCK_MONOTONIC, offset.count());
  // The child never gets as far as to execute the program.
  const Finished child = run_command({.arguments = {own_program()},
                                      .limit = std::chrono::seconds(3),
                                      .before_exec = [&] { sleep_in_namespace(sleep, offsets); }});
  if (child.timed_out) {
    return {Result::kFail, "a sleep of 30 ms in a time namespace had not ended after 3 s"};
  }
  skip_unless(!child.signalled, "a security policy forbids making a time namespace");
  skip_unless(child.ok() && child.out.size() == sizeof sleep,
              with_errno("cannot make a time namespace", child.status) +
                  "; this needs Linux 5.6, and CAP_SYS_ADMIN or user namespaces");
  std::memcpy(&sleep, child.out.data(), sizeof sleep);
  return judge_namespace_sleep(sleep);
}

WORKLOAD_CHECK(namespace_workloads, "time-namespace", {}, "An absolute sleep ends on time there") {
  const auto both_ways = [](int /*stretch*/) {
    using namespace std::chrono_literals;
    return worst_of({try_namespace_sleep(-1s), try_namespace_sleep(1s)});
  };
  return with_retries(both_ways, machine.retries);
}

}  // namespace

}  // namespace perfrig::harness::machine_checks
