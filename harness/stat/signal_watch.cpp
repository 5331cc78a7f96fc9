#include "harness/stat/signal_watch.h"

#include <poll.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "perfrig/support/descriptor.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

timespec time_left(StatClock::time_point until) {
  const auto left = std::max(until - StatClock::now(), StatClock::duration::zero());
  const auto seconds = std::chrono::floor<std::chrono::seconds>(left);
  return {seconds.count(), std::chrono::nanoseconds(left - seconds).count()};
}

}  // namespace

SignalWatch::SignalWatch() {
  ::sigemptyset(&awaited_);
  // A script's background job ignores SIGINT, and is stopped with it all the same; nohup is obeyed.
  for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) ::sigaddset(&awaited_, signal);
  struct sigaction action {};
  ::sigaction(SIGHUP, nullptr, &action);
  if (action.sa_handler != SIG_IGN) ::sigaddset(&awaited_, SIGHUP);
  // With these two blocked, a closed pipe or a size limit is an error of the write.
  blocked_ = awaited_;
  for (const int signal : {SIGPIPE, SIGXFSZ}) ::sigaddset(&blocked_, signal);
  ::pthread_sigmask(SIG_BLOCK, &blocked_, &callers_mask_);
  // While SIGCHLD is ignored, the kernel discards exit statuses.
  action = {};
  ::sigaction(SIGCHLD, &action, &callers_child_action_);
}

SignalWatch::~SignalWatch() {
  const timespec no_time{};
  while (::sigtimedwait(&blocked_, nullptr, &no_time) > 0) continue;
  restore();
}

std::optional<SignalWatch::Arrival> SignalWatch::wait(StatClock::time_point until) const {
  while (true) {
    const timespec limit = time_left(until);
    siginfo_t info{};
    const int signal = ::sigtimedwait(&awaited_, &info, &limit);
    if (signal > 0) return Arrival{signal, info.si_code == SI_KERNEL};
    if (errno != EINTR) return std::nullopt;
  }
}

bool SignalWatch::wait_for_input(int descriptor, StatClock::time_point until) const {
  const Descriptor signals(::signalfd(-1, &awaited_, SFD_CLOEXEC));
  if (!signals) throw_errno("cannot wait for signals");
  std::array<pollfd, 2> sources{{{descriptor, POLLIN}, {signals.get(), POLLIN}}};
  const timespec limit = time_left(until);
  return ::ppoll(sources.data(), sources.size(), &limit, nullptr) > 0 && sources[0].revents != 0;
}

void SignalWatch::restore() const {
  ::sigaction(SIGCHLD, &callers_child_action_, nullptr);
  ::pthread_sigmask(SIG_SETMASK, &callers_mask_, nullptr);
}

}  // namespace perfrig::harness
