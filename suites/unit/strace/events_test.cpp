#include <fmt/format.h>

#include "harness/compare/probes/strace_events.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::ElementsAre;

EventTrace followed(const char* log) {
  return follow_events(parse_strace_log(log), CpuMap::parse("0-3"));
}

// Such as "read 0 from 1", with "!" for one that is away.
std::vector<std::string> operations_in(const char* log) {
  constexpr std::array kActions = {"open", "enable", "disable", "read", "close"};
  std::vector<std::string> lines;
  for (const EventOperation& operation : followed(log).operations) {
    lines.push_back(
        fmt::format("{} {} from {}{}", kActions.at(static_cast<std::size_t>(operation.action)),
                    operation.event, operation.affinity.to_string(), operation.remote ? "!" : ""));
  }
  return lines;
}

TEST(StraceEvents, EachOperationHasTheMaskOfItsMoment) {
  EXPECT_THAT(operations_in(R"(1 perf_event_open({type=1}, -1, 2, -1, 0) = 3
1 sched_setaffinity(0, 512, [2 ...]) = 0
1 ioctl(3, PERF_EVENT_IOC_ID, [7]) = 0
1 ioctl(3, PERF_EVENT_IOC_ENABLE, 0) = 0
1 sched_setaffinity(0, 512, [9]) = -1 EINVAL (Invalid argument)
1 read(3, "", 8) = 8
1 sched_setaffinity(1, 512, [0, 2-3]) = 0
1 ioctl(3, PERF_EVENT_IOC_DISABLE, 0) = 0
1 sched_setaffinity(0, 512, [1]) = 0
1 close(3) = 0
1 openat(AT_FDCWD, "/x", O_RDONLY) = 3
1 read(3, "", 8) = 8
)"),
              ElementsAre("open 0 from 0-3!", "enable 0 from 2", "read 0 from 2",
                          "disable 0 from 0,2-3!", "close 0 from 1!"));
}

TEST(StraceEvents, KnowsGroupsTasksAndFailedOpens) {
  const EventTrace trace = followed(R"(1 perf_event_open({type=0}, -1, 0, -1, 0) = -1 ENOENT (x)
1 perf_event_open({type=1}, 55, -1, -1, 0) = 3
1 perf_event_open({type=1}, 55, -1, 3, 0) = 4
1 perf_event_open({type=1}, 9, 1, -1, PERF_FLAG_PID_CGROUP) = 5
)");
  ASSERT_EQ(trace.events.size(), 3);
  EXPECT_EQ(trace.events[1].leader, 0);
  EXPECT_EQ(trace.events[1].cpu, std::nullopt);
  EXPECT_FALSE(trace.operations[1].remote);
  EXPECT_EQ(trace.events[2].leader, 2);
}

TEST(StraceEvents, ThreadsShareDescriptorsButNotMasks) {
  EXPECT_THAT(operations_in(R"(1 clone3({flags=CLONE_VM|CLONE_FILES}, 88 <unfinished ...>
2 perf_event_open({type=1}, -1, 1, -1, 0) = 3
1 <... clone3 resumed>) = 2
1 sched_setaffinity(2, 8, [1]) = 0
2 read(3, "", 8) = 8
1 read(3, "", 8) = 8
)"),
              ElementsAre("open 0 from 0-3!", "read 0 from 1", "read 0 from 0-3!"));
}

TEST(StraceEvents, ANumberReusedWhileItsCloseIsUnfinishedIsTheNewEvent) {
  EXPECT_THAT(
      operations_in(R"(1 perf_event_open({type=1}, 0, -1, -1, 0) = 3
1 clone(flags=CLONE_FILES) = 2
2 perf_event_open({type=1}, 0, -1, -1, 0 <unfinished ...>
1 close(3 <unfinished ...>
2 <... perf_event_open resumed>) = 3
1 <... close resumed>) = 0
1 read(3, "", 8) = 8
)"),
      ElementsAre("open 0 from 0-3", "close 0 from 0-3", "open 1 from 0-3", "read 1 from 0-3"));
}

TEST(StraceEvents, AChildInheritsTheMaskAndLosesDescriptorsAtExec) {
  const char* log = R"(1 sched_setaffinity(0, 8, [1]) = 0
1 perf_event_open({type=1}, -1, 1, -1, PERF_FLAG_FD_CLOEXEC) = 3
1 perf_event_open({type=1}, -1, 1, -1, 0) = 4
1 perf_event_open({type=1}, -1, 1, -1, 0) = 5
1 fcntl(5, F_SETFD, FD_CLOEXEC) = 0
1 vfork() = 2
1 sched_setaffinity(0, 8, [0 1]) = 0
2 execve("/bin/work", ["work"], 0x1) = 0
2 read(3, "", 8) = 8
2 read(5, "", 8) = 8
2 read(4, "", 8) = 8
2 close(4) = 0
)";
  EXPECT_THAT(operations_in(log),
              ElementsAre("open 0 from 1", "open 1 from 1", "open 2 from 1", "read 1 from 1"));
  const EventTrace trace = followed(log);
  EXPECT_EQ(trace.last_affinity.at(2), CpuMap::of({1}));
  EXPECT_EQ(trace.last_affinity.at(1), CpuMap::of({0, 1}));
}

TEST(StraceEvents, OnlyTheLastCopysCloseClosesTheEvent) {
  EXPECT_THAT(operations_in(R"(1 perf_event_open({type=1}, 0, -1, -1, 0) = 3
1 fcntl(3, F_DUPFD_CLOEXEC, 10) = 10
1 close(3) = 0
1 close_range(3, ~0U, CLOSE_RANGE_CLOEXEC) = 0
1 read(10, "", 8) = 8
1 close_range(3, 4294967295, 0) = 0
)"),
              ElementsAre("open 0 from 0-3", "read 0 from 0-3", "close 0 from 0-3"));
}

}  // namespace
}  // namespace perfrig::harness
