// Holds back the signals that end a count, so that they are taken at one place and none is lost.
#pragma once

#include <chrono>
#include <csignal>
#include <optional>

namespace perfrig::harness {

using StatClock = std::chrono::steady_clock;

// To be made before any thread, which then inherits the mask.
class SignalWatch {
 public:
  struct Arrival {
    int signal = 0;
    // The terminal sends it to the workload too.
    bool from_terminal = false;
  };

  SignalWatch();
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch();

  // The next SIGINT, SIGTERM, SIGHUP or SIGCHLD; nothing if the time comes first.
  std::optional<Arrival> wait(StatClock::time_point until) const;

  // Waits until then for `descriptor` to have input, and gives whether it has. It also returns
  // when a signal is due, which it leaves for wait().
  bool wait_for_input(int descriptor, StatClock::time_point until) const;

  // Puts back what the caller had set. Async-signal-safe.
  void restore() const;

 private:
  sigset_t awaited_{};
  sigset_t blocked_{};
  sigset_t callers_mask_{};
  struct sigaction callers_child_action_ {};
};

}  // namespace perfrig::harness
