// For a guest of eight CPUs.
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "perfrig/kernel/spin.h"
#include "perfrig/support/text.h"
#include "suites/guest/inside/inside.h"

namespace perfrig::harness {
namespace {

// Holds CPU 5 with SCHED_FIFO, and stops by itself.
class RealTimeSpinner {
 public:
  explicit RealTimeSpinner(std::chrono::seconds time) : pid_(::fork()) {
    if (pid_ == 0) {
      ::alarm(static_cast<unsigned>(time.count()));
      for (;;) spin_once();
    }
    cpu_set_t cpu{};
    CPU_SET(5, &cpu);
    EXPECT_EQ(::sched_setaffinity(pid_, sizeof cpu, &cpu), 0);
    const sched_param priority{50};
    EXPECT_EQ(::sched_setscheduler(pid_, SCHED_FIFO, &priority), 0);
  }
  RealTimeSpinner(const RealTimeSpinner&) = delete;
  RealTimeSpinner& operator=(const RealTimeSpinner&) = delete;
  ~RealTimeSpinner() {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

  bool running() const {
    siginfo_t ended{};
    ::waitid(P_PID, static_cast<id_t>(pid_), &ended, WEXITED | WNOHANG | WNOWAIT);
    return ended.si_pid == 0;
  }

 private:
  pid_t pid_;
};

// By default the kernel lends a twentieth of the CPU to ordinary tasks, so that a tool that waits
// for it is only slow. Without that, such a tool cannot end before the spinner does.
class Spinner : public InsideGuest {
 protected:
  void SetUp() override {
    InsideGuest::SetUp();
    if (HasFatalFailure()) return;
    ::mount("debugfs", "/sys/kernel/debug", "debugfs", 0, nullptr);
    throttle_.emplace("/proc/sys/kernel/sched_rt_runtime_us", "-1", "950000");
    const char* server = "/sys/kernel/debug/sched/fair_server/cpu5/runtime";
    if (std::filesystem::exists(server)) server_.emplace(server, "0", "50000000");
  }

  static constexpr std::chrono::seconds kLongEnough{60};

 private:
  std::optional<Setting> throttle_;
  std::optional<Setting> server_;
};

TEST_F(Spinner, AdaptiveCountsExactlyAndEndsWhileItRuns) {
  const RealTimeSpinner spinner(kLongEnough);
  {
    Counters counters(known_calls(), {.cpus = CpuMap::first(8)}, {.strategy = "adaptive"});
    counters.enable();
    make_calls(CpuMap::parse("0-4,6-7"));
    counters.disable();
    expect_calls(counters.read(), [](int cpu) { return cpu == 5 ? 0 : 1; });
  }
  EXPECT_TRUE(spinner.running());
}

TEST_F(Spinner, StatPrintsItsCountsAndExitsWhileItRuns) {
  const RealTimeSpinner spinner(kLongEnough);
  // Few events are handled from afar, and many are offered to workers.
  for (const std::size_t events : {1U, 64U}) {
    const Finished stat =
        run_perfrig({"stat", "-a", "-A", "-x,", "-e",
                     join(std::vector<std::string>(events, "cpu-clock"), ","), "sleep", "0.1"});
    EXPECT_TRUE(stat.ok()) << stat.err;
    // A tenth of a second or more, in milliseconds.
    EXPECT_THAT(stat.err, testing::ContainsRegex("CPU5,[0-9]{3,}\\.[0-9]+,msec,cpu-clock"));
    std::cout << events << " events: " << stat.wall.count() / 1'000'000 << " ms\n";
  }
  EXPECT_TRUE(spinner.running());
}

TEST_F(Spinner, AffinityWaitsUntilItEnds) {
  const RealTimeSpinner spinner(std::chrono::seconds(2));
  const Counters counters(known_calls(1, 0), {.cpus = CpuMap::first(8)}, {.strategy = "affinity"});
  // It may still be on its way out.
  ::usleep(200'000);
  EXPECT_FALSE(spinner.running());
}

}  // namespace
}  // namespace perfrig::harness
