// Threads, children and affinity of a served program, and how serving ends.
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/time.h>

#include <csignal>
#include <future>
#include <thread>

#include "harness/system/pipe.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"
#include "suites/unit/serve/inside.h"

namespace perfrig::harness {
namespace {

using ServedThreads = NeedsListener;
using Serving = NeedsListener;

using ::testing::HasSubstr;

int allowed_cpus(pid_t thread = 0) {
  cpu_set_t mask{};
  return ::sched_getaffinity(thread, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : -errno;
}

int cpu_by_syscall() {
  int cpu = -1;
  ::syscall(SYS_getcpu, &cpu, nullptr, nullptr);
  return cpu;
}

Served serve_script(const std::string& script, std::chrono::milliseconds limit = Command().limit) {
  const MemorySysfs sysfs = plain_machine(8);
  return serve({.arguments = {"sh", "-c", script}, .limit = limit}, sysfs, machine_of(sysfs));
}

TEST_F(ServedThreads, EachHasItsOwnMaskAndCpu) {
  if (served_again(94)) return;
  EXPECT_EQ(allowed_cpus(), 94);
  EXPECT_EQ(move_to(94), -EINVAL);
  EXPECT_EQ(or_errno(::syscall(SYS_sched_getaffinity, 0, 8, nullptr)), -EINVAL);
  EXPECT_EQ(allowed_cpus(1 << 30), -ESRCH);
  std::thread([] {
    EXPECT_EQ(move_to(70), 0);
    std::thread([] { EXPECT_EQ(cpu_by_syscall(), 70); }).join();
    EXPECT_THAT(read_file("/proc/thread-self/status", kMebibyte),
                HasSubstr("Cpus_allowed:\t00000040,00000000,00000000\nCpus_allowed_list:\t70\n"));
  }).join();
  EXPECT_EQ(allowed_cpus(), 94);
  EXPECT_EQ(cpu_by_syscall(), 0);
}

#if __GLIBC_PREREQ(2, 35)
TEST_F(ServedThreads, TheCLibraryKnowsTheSimulatedCpu) {
  if (served_again(94)) return;
  move_to(93);
  EXPECT_EQ(::sched_getcpu(), 93);
  std::thread([] { EXPECT_EQ(::sched_getcpu(), 93); }).join();
  EXPECT_EQ(status_of(start_child([] { return move_to(50) == 0 ? ::sched_getcpu() : 0; })), 50);
  EXPECT_EQ(::sched_getcpu(), 93);
}
#endif

TEST_F(ServedThreads, OneThatMovesWithoutRseqIsNoted) {
  SKIP_WITHOUT_PROGRAM("taskset");
  EXPECT_THAT(serve_script("GLIBC_TUNABLES=glibc.pthread.rseq=0 taskset -c 5 true").notes,
              ::testing::Contains(HasSubstr("vDSO")));
}

TEST_F(ServedThreads, AChildHasWhatItsParentHadAtTheFork) {
  if (served_again()) return;
  std::vector<pid_t> children;
  for (int cpu = 1; cpu < 8; ++cpu) {
    move_to(cpu);
    const int fd = open_cycles(cpu);
    const long id = id_of(fd);
    children.push_back(start_child([&] {
      // The later ones make their first call sooner.
      ::usleep(static_cast<unsigned>(8 - cpu) * 2000);
      return id_of(fd) == id ? cpu_by_syscall() : 0;
    }));
    ::close(fd);
  }
  for (int cpu = 1; cpu < 8; ++cpu) {
    EXPECT_EQ(status_of(children[static_cast<std::size_t>(cpu - 1)]), cpu);
  }
}

TEST_F(ServedThreads, AnOrphanKeepsItsInheritance) {
  if (!is_inside()) ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (served_again()) return;
  Pipe answer;
  status_of(start_child([&] {
    move_to(6);
    const int fd = open_cycles(6);
    const pid_t parent = ::getpid();
    start_child([&] {
      while (::getppid() == parent) ::usleep(100);
      const long sum = count_of(fd) + cpu_by_syscall();
      return ::write(answer.writer.get(), &sum, sizeof sum) > 0 ? 0 : 1;
    });
    return 0;
  }));
  EXPECT_EQ(count_of(answer.reader.get()), kCyclesInAStep + 6);
}

TEST_F(ServedThreads, InheritedEventsCountEveryThreadAndChild) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer starts threads of its own, which are counted";
#endif
  if (const auto served = served_again()) {
    EXPECT_THAT(served->notes, ::testing::Contains(HasSubstr("IPIs of events that follow")));
    return;
  }
  perf_event_attr attr = cycles_attr();
  attr.inherit = 1;
  const int fd = open_attr(&attr, 0, -1);
  for (int round = 0; round < 20; ++round) {
    std::thread([] {}).join();
    status_of(start_child([] { return 0; }));
  }
  EXPECT_EQ(count_of(fd), 41 * kCyclesInAStep);
}

TEST_F(ServedThreads, OnlyAnExecThatSucceedsEnables) {
  if (served_again()) return;
  for (const std::string program : {"/nowhere", "/etc/passwd", "/bin/true"}) {
    Pipe go;
    const pid_t child = start_child([&] {
      go.writer.reset();
      count_of(go.reader.get());
      return ::execl(program.c_str(), "true", nullptr);
    });
    perf_event_attr attr = cycles_attr();
    attr.disabled = attr.enable_on_exec = 1;
    const int fd = open_attr(&attr, child, -1);
    go.writer.reset();
    const bool ran = status_of(child) == 0;
    EXPECT_EQ(ran, program == "/bin/true");
    EXPECT_EQ(count_of(fd), ran ? kCyclesInAStep : 0) << program;
  }
}

TEST_F(ServedThreads, AShellsPipelinesAreNotBrokenByTheirOwnSignals) {
  const Served served = serve_script(
      "i=0; while [ $i -lt 150 ]; do i=$((i + 1)); : & : | : | : | echo $i; done | wc -l");
  EXPECT_EQ(served.finished.out, "150\n");
  EXPECT_EQ(served.finished.err, "");
}

TEST_F(ServedThreads, SignalsNeitherRepeatNorLoseACall) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer installs the handler without SA_RESTART";
#endif
  if (const auto served = served_again()) {
    EXPECT_EQ(served->costs.at(Phase::kOpen).calls.at("perf_event_open"), 2000U);
    EXPECT_EQ(served->unclosed_events, 0U);
    return;
  }
  ::signal(SIGALRM, [](int /*signal*/) {});
  const itimerval often{{0, 200}, {0, 200}};
  ::setitimer(ITIMER_REAL, &often, nullptr);
  for (int round = 0; round < 2000; ++round) {
    const int fd = open_cycles(1);
    ASSERT_EQ(count_of(fd), kCyclesInAStep);
    ASSERT_EQ(::close(fd), 0);
  }
}

TEST_F(Serving, AProgramThatHangsIsKilledWithAllThatItStarted) {
  const Served served =
      serve_script("setsid sh -c 'echo $$; exec sleep 100' & wait", std::chrono::seconds(2));
  EXPECT_TRUE(served.finished.timed_out);
  const std::string status = fmt::format("/proc/{}/status", trim(served.finished.out));
  const auto is_asleep = [&] {
    return try_read_file(status).value_or("").find("State:\tS") != std::string::npos;
  };
  for (int wait = 0; wait < 3000 && is_asleep(); ++wait) ::usleep(10'000);
  EXPECT_FALSE(is_asleep());
}

TEST_F(Serving, ACrashIsTheStatus) {
  EXPECT_EQ(serve_script("kill -KILL $$").finished.status, 128 + SIGKILL);
}

TEST_F(Serving, AMissingProgramIsBadInput) {
  const MemorySysfs sysfs = plain_machine(1);
  EXPECT_THAT(message_of<InputError>([&] { serve({{"/nowhere"}}, sysfs, machine_of(sysfs)); }),
              HasSubstr("cannot run /nowhere"));
}

TEST_F(Serving, TwoMachinesAtOnceDoNotMix) {
  const auto cpus_seen = [](int cpus) {
    const MemorySysfs sysfs = plain_machine(cpus);
    return serve({{"sh", "-c", "for i in 1 2 3; do nproc --all; done"}}, sysfs, machine_of(sysfs))
        .finished.out;
  };
  auto other = std::async(std::launch::async, cpus_seen, 33);
  EXPECT_EQ(cpus_seen(5), "5\n5\n5\n");
  EXPECT_EQ(other.get(), "33\n33\n33\n");
}

}  // namespace
}  // namespace perfrig::harness
