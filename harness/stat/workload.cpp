#include "harness/stat/workload.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>

#include "harness/system/process.h"
#include "harness/system/watchdog.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

[[noreturn]] void become_workload(char* const* argv, int channel, const SignalWatch& signals,
                                  const rlimit& descriptors) {
  ::setrlimit(RLIMIT_NOFILE, &descriptors);
  char go = 0;
  if (::read(channel, &go, 1) != 1) ::_exit(1);
  signals.restore();
  ::execvp(argv[0], argv);
  const int code = errno;
  ::send(channel, &code, sizeof code, MSG_NOSIGNAL);
  ::_exit(code == ENOENT ? 127 : 126);
}

std::chrono::nanoseconds duration_of_timeval(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

}  // namespace

StatWorkload::StatWorkload(const std::vector<std::string>& arguments, const SignalWatch& signals,
                           const rlimit& descriptors)
    : signals_(signals) {
  // As with perf stat, a workload may start a server that is meant to stay.
  start_watchdog(Leftovers::kSpared);
  const std::vector<char*> argv = null_terminated(arguments);
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("cannot start " + arguments[0]);
  }
  channel_.reset(ends[0]);
  const Descriptor far_end(ends[1]);
  pid_ = ::fork();
  if (pid_ < 0) throw_errno("cannot start " + arguments[0]);
  if (pid_ == 0) {
    channel_.reset();
    become_workload(argv.data(), far_end.get(), signals, descriptors);
  }
}

StatWorkload::~StatWorkload() {
  // One that is still held takes this as the word to give up.
  channel_.reset();
  terminate();
}

void StatWorkload::release() { ::send(channel_.get(), "", 1, MSG_NOSIGNAL); }

const std::optional<StatWorkload::End>& StatWorkload::end() {
  int status = 0;
  rusage usage{};
  if (end_ || ::wait4(pid_, &status, WNOHANG, &usage) == 0) return end_;
  end_ = {.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
          .times = {duration_of_timeval(usage.ru_utime), duration_of_timeval(usage.ru_stime)}};
  ::recv(channel_.get(), &end_->exec_error, sizeof end_->exec_error, MSG_DONTWAIT);
  return end_;
}

const std::optional<StatWorkload::End>& StatWorkload::await_end(StatClock::time_point until) {
  while (!end()) {
    const auto arrival = signals_.wait(until);
    if (!arrival) break;
    pass_on(*arrival);
  }
  return end_;
}

void StatWorkload::pass_on(const SignalWatch::Arrival& arrival) {
  if (arrival.signal != SIGCHLD && !arrival.from_terminal && !end()) ::kill(pid_, arrival.signal);
}

void StatWorkload::terminate() {
  pass_on({.signal = SIGTERM});
  if (await_end(StatClock::now() + std::chrono::seconds(5))) return;
  pass_on({.signal = SIGKILL});
  await_end(StatClock::time_point::max());
}

}  // namespace perfrig::harness
