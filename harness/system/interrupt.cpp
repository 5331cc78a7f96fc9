#include "harness/system/interrupt.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>

namespace perfrig::harness {
namespace {

using SignalClock = std::chrono::steady_clock;

// Any thread may take a signal.
std::atomic<int> noted_signal = 0;
std::atomic<bool> ends_at_once = false;
std::atomic<SignalClock::time_point> echoes_end = SignalClock::time_point::min();

void note_signal(int signal) {
  if (ends_at_once) ::_exit(128 + signal);
  // timeout(1) signals the process and then its group, and a terminal that closes sends two too.
  const SignalClock::time_point now = SignalClock::now();
  if (now < echoes_end.load()) return;
  if (noted_signal != 0) ::_exit(128 + signal);
  echoes_end = now + std::chrono::seconds(1);
  noted_signal = signal;
}

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    // One that the caller ignores, as nohup does, stays ignored.
    if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) continue;
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESTART;
    ::sigaction(signal, &action, nullptr);
  }
}

EndAtInterrupt::EndAtInterrupt() {
  ends_at_once = true;
  if (noted_signal != 0) ::_exit(128 + noted_signal);
}

EndAtInterrupt::~EndAtInterrupt() { ends_at_once = false; }

void forget_interrupt() { noted_signal = 0; }

void throw_if_interrupted() {
  if (noted_signal != 0) throw Interrupted(noted_signal);
}

}  // namespace perfrig::harness
