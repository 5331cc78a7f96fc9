#include "harness/compare/probes/spinner.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "harness/system/pipe.h"
#include "perfrig/kernel/affinity_mask.h"
#include "perfrig/kernel/spin.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

// Runs in the child. `report` gets the errno of the move, or 0.
[[noreturn]] void spin_in_child(AffinityMask& mask, pid_t parent, int report,
                                std::chrono::steady_clock::time_point end) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(0);
  // A copy of a counter's descriptor would keep the counter alive after its owner closed it.
  ::dup2(report, 0);
  ::closefrom(1);
  const int code = ::sched_setaffinity(0, mask.bytes(), mask.get()) == 0 ? 0 : errno;
  if (::write(0, &code, sizeof code) < 0 || code != 0) ::_exit(1);
  while (std::chrono::steady_clock::now() < end) {
    // Reading the clock is a system call on some machines, so it is done seldom.
    for (int i = 0; i < 10'000; ++i) spin_once();
  }
  ::_exit(0);
}

}  // namespace

Spinner::Spinner(const CpuMap& cpus, std::chrono::milliseconds limit) {
  const auto end = std::chrono::steady_clock::now() + limit;
  processes_.reserve(cpus.size());
  try {
    for (const Cpu cpu : cpus) start(cpu, end);
  } catch (...) {
    stop();
    throw;
  }
}

void Spinner::start(Cpu cpu, std::chrono::steady_clock::time_point end) {
  AffinityMask mask({&cpu, 1});
  Pipe report;
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) throw_errno("cannot start a spinner");
  if (child == 0) spin_in_child(mask, parent, report.writer.get(), end);
  processes_.push_back(child);
  report.writer.reset();
  int code = ECHILD;
  while (::read(report.reader.get(), &code, sizeof code) < 0 && errno == EINTR) {
  }
  if (code != 0) {
    throw Unavailable(with_errno(fmt::format("cannot run a spinner on CPU {}", number(cpu)), code),
                      code);
  }
}

bool Spinner::spinning() const {
  return std::all_of(processes_.begin(), processes_.end(), [](pid_t process) {
    siginfo_t info{};
    return ::waitid(P_PID, static_cast<id_t>(process), &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           info.si_pid == 0;
  });
}

void Spinner::stop() {
  for (const pid_t process : processes_) ::kill(process, SIGKILL);
  for (const pid_t process : processes_) {
    while (::waitpid(process, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
}

HostLoad::HostLoad(Load load, const CpuMap& cpus) {
  if (load == Load::kBusy) spinner_.emplace(subtract(cpus, cpus.lowest(1)), std::chrono::hours(2));
}

void HostLoad::require_unbroken() const {
  if (spinner_ && !spinner_->spinning()) throw Error("a spinner ended before the measurement did");
}

}  // namespace perfrig::harness
