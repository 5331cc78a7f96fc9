// The command that is counted. It is forked first and held before its exec, so that it inherits
// nothing of the counters and they miss nothing of it. It is reaped however the caller leaves.
#pragma once

#include <sys/resource.h>

#include <optional>
#include <string>
#include <vector>

#include "harness/stat/signal_watch.h"
#include "harness/stat/tasks.h"
#include "perfrig/support/descriptor.h"

namespace perfrig::harness {

class StatWorkload {
 public:
  struct End {
    // The exit status, or 128 + the signal that ended it.
    int status = 0;
    CpuTimes times;
    // The errno of an exec that failed, or 0. The status is then a shell's: 127 or 126.
    int exec_error = 0;
  };

  // `descriptors` is the caller's limit, which an earlier run's counters may have raised.
  StatWorkload(const std::vector<std::string>& arguments, const SignalWatch& signals,
               const rlimit& descriptors);
  StatWorkload(const StatWorkload&) = delete;
  StatWorkload& operator=(const StatWorkload&) = delete;
  ~StatWorkload();

  pid_t pid() const { return pid_; }
  void release();
  // Never waits.
  const std::optional<End>& end();
  // Waits for the end, at most until then, and passes on the signals that the terminal does not.
  const std::optional<End>& await_end(StatClock::time_point until);
  void pass_on(const SignalWatch::Arrival& arrival);
  // SIGTERM, and SIGKILL if it is still there five seconds later.
  void terminate();

 private:
  const SignalWatch& signals_;
  // Carries the release one way and exec's errno the other.
  Descriptor channel_;
  pid_t pid_ = -1;
  std::optional<End> end_;
};

}  // namespace perfrig::harness
