// What a program's calls on events and descriptors do when they are served.
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <cstring>
#include <filesystem>

#include "harness/sim/serve/trace_text.h"
#include "harness/system/pipe.h"
#include "suites/unit/serve/inside.h"

namespace perfrig::harness {
namespace {

using ServedEvents = NeedsListener;

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;

TEST_F(ServedEvents, EachCallIsTracedAndCountedInItsPhase) {
  if (const auto served = served_again()) {
    EXPECT_EQ(trace_text(served->trace).substr(trace_text(served->trace).find("perf_event_open")),
              "perf_event_open event=1 cpu=5 pmu=cpu type=0 config=0x0 disabled=1 thread=1 from=0 "
              "ipis=1 phase=open\n"
              "perf_event_open cpu=8 type=0 config=0x0 disabled=1 error=EINVAL thread=1 from=0 "
              "ipis=0 phase=open\n"
              "ioctl ENABLE event=1 cpu=5 pmu=cpu type=0 config=0x0 thread=1 from=0 ipis=1 "
              "phase=enable\n"
              "sched_setaffinity mask=5 thread=1 from=0 ipis=0 phase=read\n"
              "read event=1 cpu=5 pmu=cpu type=0 config=0x0 gave=1000000 thread=1 from=5 ipis=0 "
              "phase=read\n"
              "close event=1 cpu=5 pmu=cpu type=0 config=0x0 thread=1 from=5 ipis=0 phase=close\n");
    EXPECT_THAT(served->costs.at(Phase::kRead).calls,
                ElementsAre(Pair("read", 1), Pair("sched_setaffinity", 1)));
    EXPECT_EQ(figure_of(*served, Phase::kRead, Quantity::kMoves), 1);
    EXPECT_EQ(figure_of(*served, Phase::kEnable, Quantity::kIpis), 1);
    EXPECT_EQ(served->unclosed_events, 0U);
    return;
  }
  perf_event_attr attr = cycles_attr();
  attr.disabled = 1;
  const int fd = open_attr(&attr, -1, 5);
  EXPECT_EQ(open_attr(&attr, -1, 8), -EINVAL);
  EXPECT_EQ(::ioctl(fd, PERF_EVENT_IOC_ENABLE, 0), 0);
  EXPECT_EQ(move_to(5), 0);
  EXPECT_EQ(count_of(fd), kCyclesInAStep);
  EXPECT_EQ(::close(fd), 0);
}

TEST_F(ServedEvents, AnEventLivesUntilItsLastDescriptorGoes) {
  if (const auto served = served_again()) {
    EXPECT_EQ(figure_of(*served, Phase::kClose, Quantity::kIpis), 1);
    EXPECT_EQ(served->unclosed_events, 0U);
    return;
  }
  const int first = open_cycles(3);
  const long id = id_of(first);
  const std::array copies{::dup(first), ::dup2(first, 77), ::fcntl(first, F_DUPFD, 77),
                          ::dup3(first, 900, O_CLOEXEC)};
  EXPECT_THAT(copies, ElementsAre(first + 1, 77, 78, 900));
  EXPECT_EQ(::fcntl(900, F_GETFD), FD_CLOEXEC);
  ::close(first);
  EXPECT_EQ(count_of(first), -EBADF);
  for (const int copy : copies) EXPECT_EQ(id_of(copy), id);
  ::close(copies[0]);
  EXPECT_EQ(::close_range(77, 78, 0), 0);
  EXPECT_EQ(count_of(78), -EBADF);
  EXPECT_EQ(or_errno(::dup2(first, 900)), -EBADF);
  EXPECT_EQ(count_of(900), kCyclesInAStep);
  const Descriptor zeros(::open("/dev/zero", O_RDONLY));
  ::dup2(zeros.get(), 900);
  EXPECT_EQ(count_of(900), 0);
}

TEST_F(ServedEvents, ThoseLeftOpenAreClosedByTheExit) {
  if (const auto served = served_again()) {
    EXPECT_EQ(served->unclosed_events, 3U);
    EXPECT_EQ(figure_of(*served, Phase::kClose, Quantity::kIpis), 2);
    EXPECT_THAT(served->costs.at(Phase::kClose).calls, IsEmpty());
    return;
  }
  for (const int cpu : {0, 1, 2}) EXPECT_GT(open_cycles(cpu), 0);
}

TEST_F(ServedEvents, ExecKeepsOnlyThoseWithoutCloseOnExec) {
  if (served_again()) return;
  const int closed = open_cycles(1, PERF_FLAG_FD_CLOEXEC);
  const int kept = open_cycles(2, PERF_FLAG_FD_CLOEXEC);
  ::fcntl(kept, F_SETFD, 0);
  ::execl("/nowhere", "nowhere", nullptr);
  EXPECT_GT(id_of(closed), 0);
  const auto output_of_reading = [](int fd) {
    const std::string script = fmt::format("head -c 8 <&{} | od -An -td8 | tr -d ' '", fd);
    return run_command({{"bash", "-c", script}}).out;
  };
  EXPECT_EQ(output_of_reading(kept), "1000000\n");
  EXPECT_EQ(output_of_reading(closed), "");
}

TEST_F(ServedEvents, AreNotBoundByTheRealLimitOnDescriptors) {
  if (const auto served = served_again()) {
    EXPECT_THAT(served->refusals, ElementsAre(HasSubstr("could not be mapped")));
    return;
  }
  perf_event_attr attr = cycles_attr();
  attr.type = PERF_TYPE_SOFTWARE;
  int last = 0;
  for (int event = 0; event < 2100; ++event) last = open_attr(&attr, -1, event % 8);
  EXPECT_FALSE(std::filesystem::is_symlink(fmt::format("/proc/self/fd/{}", last)));
  const int copy = ::dup(last);
  EXPECT_EQ(id_of(copy), id_of(last));
  EXPECT_EQ(status_of(start_child([&] { return count_of(last) > 0 ? ::close(last) : 1; })), 0);
  EXPECT_EQ(::mmap(nullptr, 1, PROT_READ, MAP_SHARED, last, 0), MAP_FAILED);
  EXPECT_EQ(::close(last), 0);
  EXPECT_EQ(or_errno(::close(last)), -EBADF);
  EXPECT_GT(count_of(copy), 0);
}

TEST_F(ServedEvents, TheMachinesLimitOnDescriptorsHoldsAndCanBeRaised) {
  const MemorySysfs sysfs = plain_machine(8);
  SimMachine machine = machine_of(sysfs);
  add_fault(machine, FewDescriptors{{5, 6}});
  if (served_again(sysfs, machine)) return;
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  EXPECT_EQ(limit.rlim_cur, 5U);
  EXPECT_GT(open_cycles(0), 0);
  EXPECT_GT(open_cycles(1), 0);
  EXPECT_EQ(open_cycles(2), -EMFILE);
  limit = {7, 7};
  EXPECT_EQ(or_errno(::setrlimit(RLIMIT_NOFILE, &limit)), -EPERM);
  limit = {6, 6};
  EXPECT_EQ(::setrlimit(RLIMIT_NOFILE, &limit), 0);
  EXPECT_GT(open_cycles(2), 0);
}

TEST_F(ServedEvents, TheFirstPageMapsAndPollWaitsForTheTaskToEnd) {
  if (served_again()) return;
  Pipe go;
  const pid_t child = start_child([&] { return count_of(go.reader.get()) == 1 ? 0 : 1; });
  const perf_event_attr attr = cycles_attr();
  pollfd event{open_attr(&attr, child, -1), POLLIN};
  EXPECT_EQ(::poll(&event, 1, 0), 1);
  EXPECT_EQ(event.revents, POLLHUP);

  const auto page_size = static_cast<std::size_t>(::getpagesize());
  EXPECT_EQ(::mmap(nullptr, 4 * page_size, PROT_READ, MAP_SHARED, event.fd, 0), MAP_FAILED);
  void* page = ::mmap(nullptr, page_size, PROT_READ, MAP_SHARED, event.fd, 0);
  ASSERT_NE(page, MAP_FAILED);
  EXPECT_EQ(static_cast<perf_event_mmap_page*>(page)->data_offset, page_size);
  EXPECT_FALSE(static_cast<perf_event_mmap_page*>(page)->cap_user_rdpmc);
  EXPECT_EQ(::poll(&event, 1, 0), 0);

  const Descriptor waiter(::epoll_create1(0));
  epoll_event ready{.events = EPOLLIN};
  EXPECT_EQ(::epoll_ctl(waiter.get(), EPOLL_CTL_ADD, event.fd, &ready), 0);
  ::eventfd_write(go.writer.get(), 1);
  EXPECT_EQ(::epoll_wait(waiter.get(), &ready, 1, 30'000), 1);
  EXPECT_EQ(ready.events, EPOLLHUP);
  EXPECT_EQ(status_of(child), 0);
  EXPECT_EQ(count_of(event.fd), kCyclesInAStep);
}

TEST_F(ServedEvents, BadPointersAndSizesGetTheKernelsErrno) {
  if (served_again()) return;
  const auto page_size = static_cast<std::size_t>(::getpagesize());
  auto* const fixed = static_cast<char*>(
      ::mmap(nullptr, 2 * page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  char* const nowhere = fixed + page_size;
  ::mprotect(nowhere, page_size, PROT_NONE);
  const int fd = open_cycles(0);
  EXPECT_EQ(open_attr(nullptr, -1, 0), -EFAULT);
  EXPECT_EQ(open_attr(nowhere - 8, -1, 0), -EFAULT);
  EXPECT_EQ(or_errno(::read(fd, fixed, 8)), -EFAULT);
  EXPECT_EQ(or_errno(::read(fd, fixed, 7)), -ENOSPC);
  EXPECT_EQ(or_errno(::syscall(SYS_readv, fd, nowhere, 1)), -EFAULT);
  EXPECT_EQ(or_errno(::ioctl(fd, PERF_EVENT_IOC_ID, nowhere)), -EFAULT);
  EXPECT_EQ(or_errno(::ioctl(fd, PERF_EVENT_IOC_SET_FILTER, nowhere)), -EFAULT);
  EXPECT_EQ(or_errno(::syscall(SYS_sched_getaffinity, 0, 128, fixed)), -EFAULT);
  EXPECT_EQ(or_errno(::syscall(SYS_sched_setaffinity, 0, 128, nowhere)), -EFAULT);
  EXPECT_EQ(or_errno(::open(nowhere, O_RDONLY)), -EFAULT);
  EXPECT_EQ(or_errno(::syscall(SYS_newfstatat, AT_FDCWD, "/proc/cpuinfo", fixed, 0)), -EFAULT);

  perf_event_attr attr = cycles_attr();
  EXPECT_EQ(open_attr(&attr, -1, 0, STDIN_FILENO), -EBADF);
  EXPECT_EQ(open_attr(&attr, 1 << 30, -1), -ESRCH);
  EXPECT_EQ(open_attr(&attr, -1, -2), -EINVAL);
  attr.size = 1 << 20;
  EXPECT_EQ(open_attr(&attr, -1, 0), -E2BIG);
  EXPECT_EQ(attr.size, kKnownAttrSize);
}

TEST_F(ServedEvents, ReadvAndPrctlReachThem) {
  if (served_again()) return;
  const int fd = open_cycles(4);
  std::uint64_t count = 0;
  const iovec buffer{&count, sizeof count};
  EXPECT_EQ(::readv(fd, &buffer, 1), 8);
  EXPECT_EQ(count, kCyclesInAStep);
  ::prctl(PR_TASK_PERF_EVENTS_DISABLE);
  const long stopped = count_of(fd);
  EXPECT_EQ(count_of(fd), stopped);
  ::prctl(PR_TASK_PERF_EVENTS_ENABLE);
  EXPECT_EQ(count_of(fd) - stopped, kCyclesInAStep);
}

TEST_F(ServedEvents, SamplingIsRefusedAndSaidSo) {
  if (const auto served = served_again()) {
    EXPECT_THAT(served->refusals, ElementsAre(HasSubstr("sampling is not simulated")));
    return;
  }
  perf_event_attr attr = cycles_attr();
  attr.sample_period = 1000;
  EXPECT_EQ(open_attr(&attr, 0, -1), -EOPNOTSUPP);
}

TEST_F(ServedEvents, SendingOneThroughASocketIsRefusedAndSaidSo) {
  if (const auto served = served_again()) {
    EXPECT_THAT(served->refusals, ElementsAre(HasSubstr("through a socket")));
    return;
  }
  std::array<int, 2> ends{};
  ::socketpair(AF_UNIX, SOCK_DGRAM, 0, ends.data());
  const auto send = [&](int fd) {
    const cmsghdr head{CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    std::array<char, CMSG_SPACE(sizeof fd)> control{};
    std::memcpy(control.data(), &head, sizeof head);
    std::memcpy(control.data() + CMSG_LEN(0), &fd, sizeof fd);
    const msghdr message{.msg_control = control.data(), .msg_controllen = control.size()};
    return or_errno(::sendmsg(ends[0], &message, 0));
  };
  EXPECT_EQ(send(open_cycles(0)), -EOPNOTSUPP);
  EXPECT_EQ(send(STDIN_FILENO), 0);
}

#ifdef __x86_64__
TEST_F(ServedEvents, NoneReachesTheRealKernelThroughAnotherAbi) {
  if (const auto served = served_again()) {
    EXPECT_THAT(served->refusals, ElementsAre(HasSubstr("32-bit")));
    return;
  }
  constexpr long kX32 = 0x40000000;
  EXPECT_EQ(or_errno(::syscall(kX32 | SYS_perf_event_open, nullptr, 0, -1, -1, 0)), -ENOSYS);
  // The real kernel would answer EFAULT, or with SIGSEGV if it has no such ABI.
  const int status = status_of(start_child([] {
    int result = 336;
    asm volatile("int $0x80" : "+a"(result) : "b"(0), "c"(0), "d"(-1), "S"(-1), "D"(0) : "memory");
    return -result;
  }));
  EXPECT_THAT(status, ::testing::AnyOf(ENOSYS, -1));
}
#endif

}  // namespace
}  // namespace perfrig::harness
