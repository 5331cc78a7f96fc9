#include "harness/sim/phase_rule.h"

#include "harness/compare/probes/strace_events.h"
#include "harness/results/names.h"
#include "perfrig/support/text.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

// The phases of calls by one thread, or by the `threads` given for each.
std::string phases_for(const std::vector<CallRole>& roles, const std::vector<int>& threads = {}) {
  std::vector<std::string> phases(roles.size(), "unsettled");
  PhaseRule<std::size_t> rule([&](std::size_t call, Phase phase) { phases[call] = name(phase); });
  for (std::size_t call = 0; call < roles.size(); ++call) {
    rule.add(threads.empty() ? 1 : threads[call], roles[call], call);
  }
  rule.finish();
  return join(phases, " ");
}

TEST(PhaseRule, APassHasTheMovesBeforeAndAfterItsCalls) {
  using enum CallRole;
  EXPECT_EQ(phases_for({kOpen, kSetUp, kOther, kAskAffinity, kPin, kRead, kUnpin, kClose}),
            "open open startup read read read read close");
}

TEST(PhaseRule, MovesForNothingStayWithThePassBefore) {
  using enum CallRole;
  EXPECT_EQ(phases_for({kPin, kUnpin, kClose, kAskAffinity, kPin, kPin}),
            "startup startup close close close close");
}

TEST(PhaseRule, AskingWithoutMovingIsStartUp) {
  using enum CallRole;
  EXPECT_EQ(phases_for({kAskAffinity, kAskAffinity, kPin, kOpen, kAskAffinity, kEnable}),
            "startup open open open startup enable");
}

TEST(PhaseRule, EachThreadsMovesAreItsOwn) {
  using enum CallRole;
  EXPECT_EQ(phases_for({kPin, kDisable, kRead, kUnpin}, {1, 2, 1, 2}), "read disable read disable");
}

TEST(PhaseRule, StracesCallsHaveRolesOnlyOnEvents) {
  const StraceLog log = parse_strace_log(
      "1 read(3, \"\", 8) = 0\n"
      "1 perf_event_open({type=1}, -1, 0, -1, 0) = -1 EINVAL (Invalid argument)\n"
      "1 perf_event_open({type=1}, -1, 0, -1, 0) = 3\n"
      "1 sched_setaffinity(0, 8, [1]) = 0\n"
      "1 ioctl(3, PERF_EVENT_IOC_ID, [7]) = 0\n"
      "1 fork() = 2\n"
      "2 close(3) = 0\n"
      "1 read(3, \"\", 8) = 8\n"
      "1 sched_setaffinity(0, 8, [0 1]) = 0\n"
      "1 close(3) = 0\n"
      "1 close(3) = -1 EBADF (Bad file descriptor)\n");
  using enum CallRole;
  EXPECT_THAT(follow_events(log, CpuMap::first(2)).roles,
              testing::ElementsAre(kOther, kOpen, kOpen, kPin, kSetUp, kOther, kOther, kRead,
                                   kUnpin, kClose, kOther));
}

}  // namespace
}  // namespace perfrig::harness
