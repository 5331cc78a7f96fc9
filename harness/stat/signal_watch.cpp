#include "harness/stat/signal_watch.h"

#include <algorithm>
#include <cerrno>

namespace perfrig::harness {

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
    const auto left = std::max(until - StatClock::now(), StatClock::duration::zero());
    const auto seconds = std::chrono::floor<std::chrono::seconds>(left);
    const timespec limit{seconds.count(), std::chrono::nanoseconds(left - seconds).count()};
    siginfo_t info{};
    const int signal = ::sigtimedwait(&awaited_, &info, &limit);
    if (signal > 0) return Arrival{signal, info.si_code == SI_KERNEL};
    if (errno != EINTR) return std::nullopt;
  }
}

void SignalWatch::restore() const {
  ::sigaction(SIGCHLD, &callers_child_action_, nullptr);
  ::pthread_sigmask(SIG_SETMASK, &callers_mask_, nullptr);
}

}  // namespace perfrig::harness
