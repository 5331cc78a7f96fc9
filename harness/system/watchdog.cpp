#include "harness/system/watchdog.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <random>
#include <set>
#include <utility>

#include "harness/system/pipe.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

rlimit descendants_mark;

// Until a pass finds no new process, since one may fork just before it is killed.
void kill_descendants() {
  namespace fs = std::filesystem;
  std::error_code error;
  std::set<fs::path> done;
  for (bool found = true; std::exchange(found, false);) {
    for (fs::directory_iterator at("/proc", error), end; at != end; at.increment(error)) {
      if (!parse_number<pid_t>(at->path().filename().native()) || done.contains(*at)) continue;
      // A signal through the folder cannot reach a later process with the same id.
      const Descriptor process(::open(at->path().c_str(), O_DIRECTORY | O_CLOEXEC));
      const std::string limits = try_read_file(at->path() / "limits").value_or("");
      if (limits.find(std::to_string(descendants_mark.rlim_cur)) == std::string::npos) continue;
      ::syscall(SYS_pidfd_send_signal, process.get(), SIGKILL, nullptr, 0);
      found = done.insert(*at).second;
    }
  }
}

// It must outlive whatever ends its owner: a signal to the group, to all that are called perfrig,
// or from the watchdog of a perfrig further out.
[[noreturn]] void watch_owner(int owner) noexcept {
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  ::setsid();
  ::prctl(PR_SET_NAME, "rig-watchdog");
  const rlimit unmarked{descendants_mark.rlim_max, descendants_mark.rlim_max};
  ::setrlimit(RLIMIT_LOCKS, &unmarked);
  // Copies of descriptors would keep counters alive and pipes open.
  ::dup2(owner, 0);
  ::closefrom(1);
  pollfd gone{0, POLLIN};
  while (::poll(&gone, 1, -1) < 0) {
  }
  kill_descendants();
  ::_exit(0);
}

class Watchdog {
 public:
  explicit Watchdog(Leftovers leftovers) : leftovers_(leftovers) {
    Pipe ready;
    const Descriptor owner(static_cast<int>(::syscall(SYS_pidfd_open, owner_, 0)));
    ::getrlimit(RLIMIT_LOCKS, &descendants_mark);
    std::random_device device;
    descendants_mark.rlim_cur = std::uniform_int_distribution(1UL << 61, 1UL << 62)(device);
    if (owner) pid_ = ::fork();
    if (pid_ < 0) throw_errno("cannot start the watchdog of children");
    if (pid_ == 0) watch_owner(owner.get());
    ready.writer.reset();
    for (char none = 0; ::read(ready.reader.get(), &none, 1) < 0 && errno == EINTR;) {
    }
    // This process keeps its own mark, by which a perfrig further out finds it.
    ::pthread_atfork(nullptr, nullptr, [] { ::setrlimit(RLIMIT_LOCKS, &descendants_mark); });
  }
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  ~Watchdog() {
    if (::getpid() != owner_) return;
    if (leftovers_ == Leftovers::kKilled) kill_descendants();
    ::kill(pid_, SIGKILL);
    while (::waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

 private:
  Leftovers leftovers_;
  pid_t owner_ = ::getpid();
  pid_t pid_ = -1;
};

}  // namespace

void start_watchdog(Leftovers leftovers) { static const Watchdog watchdog(leftovers); }

}  // namespace perfrig::harness
