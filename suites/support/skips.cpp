#include "suites/support/skips.h"

#include <algorithm>
#include <array>

#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

constexpr const char* kHasEverything = R"sh(
  test "$(id -u) $(uname -m)" = "0 x86_64"
  test -d /sys/bus/event_source/devices/msr
  for program in strace objdump addr2line; do command -v $program; done
  unshare --mount perf version | grep ' 6\.1\.'
  grep -m 1 -v '^0* ' /proc/kallsyms
  unshare --mount --time mount -t tracefs nodev /sys/kernel/tracing ||
    unshare --mount --time test -r /sys/kernel/tracing/events/sched/sched_switch/id
)sh";

// No machine is safe from these.
bool blames_other_work(const std::string& reason) {
  return std::ranges::any_of(std::array{"too long to bound", "too slow to tell", "too busy",
                                        "other work", "does not show the IPIs"},
                             [&](const char* part) { return reason.find(part) != reason.npos; });
}

}  // namespace

bool machine_lacks_nothing() {
  static const bool kAnswer =
      !why_not_cpu_wide(2) && run_command({.arguments = {"sh", "-ec", kHasEverything}}).ok();
  return kAnswer;
}

void skip_or_fail(const std::string& reason) {
  if (blames_other_work(reason) || !machine_lacks_nothing()) GTEST_SKIP() << reason;
  ADD_FAILURE() << "skipped on a machine that lacks nothing: " << reason;
}

}  // namespace perfrig::harness
