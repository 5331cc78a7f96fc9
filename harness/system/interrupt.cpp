#include "harness/system/interrupt.h"

#include <unistd.h>

#include <csignal>

namespace perfrig::harness {
namespace {

volatile std::sig_atomic_t noted_signal = 0;
volatile std::sig_atomic_t ends_at_once = 0;

void note_signal(int signal) {
  if (noted_signal != 0 || ends_at_once != 0) ::_exit(128 + signal);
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
  ends_at_once = 1;
  if (noted_signal != 0) ::_exit(128 + noted_signal);
}

EndAtInterrupt::~EndAtInterrupt() { ends_at_once = 0; }

void forget_interrupt() { noted_signal = 0; }

void throw_if_interrupted() {
  if (noted_signal != 0) throw Interrupted(noted_signal);
}

}  // namespace perfrig::harness
