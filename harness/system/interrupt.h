// Turns SIGINT, SIGTERM and SIGHUP into an exception at a safe place, so that destructors remove
// children and temporary files.
#pragma once

#include "perfrig/support/error.h"

namespace perfrig::harness {

class Interrupted : public Error {
 public:
  explicit Interrupted(int signal, const std::string& message = "interrupted")
      : Error(message), signal_(signal) {}
  int signal() const { return signal_; }

 private:
  int signal_;
};

// From now on the first such signal is only noted; another, over a second later, ends the
// process.
void catch_interrupts();

// While one lives, the first signal ends the process. For reading input, which may block for ever
// and leaves nothing to clean up.
class EndAtInterrupt {
 public:
  EndAtInterrupt();
  EndAtInterrupt(const EndAtInterrupt&) = delete;
  EndAtInterrupt& operator=(const EndAtInterrupt&) = delete;
  ~EndAtInterrupt();
};

// Long loops call this.
void throw_if_interrupted();

// For a caller that has caught Interrupted, and has results to save before it throws again.
void forget_interrupt();

}  // namespace perfrig::harness
