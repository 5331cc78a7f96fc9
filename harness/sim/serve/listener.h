// seccomp's listener: a program's chosen system calls wait until this process answers them.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "perfrig/support/descriptor.h"

namespace perfrig::harness {

// A system call, or only those uses of it in which `arguments[argument] & mask` is `value`.
struct Interception {
  const char* name;
  unsigned argument = 0;
  std::uint64_t mask = 0;
  std::uint64_t value = 0;
};

// None if this architecture lacks the call.
std::optional<int> syscall_number(const char* name);

// Whether it was made through this program's own ABI, and not through i386's or x32's.
bool is_native(const seccomp_data& call);

// A filter that hands over these calls, and every call of another ABI. Throws Unavailable.
std::vector<sock_filter> compile_filter(const std::vector<Interception>& interceptions);

// For a child between fork and exec: sends the listener through `socket`, or says why not and
// exits.
void install_filter(const std::vector<sock_filter>& filter, int socket);

class Listener {
 public:
  // Takes what install_filter() sent. Throws Unavailable.
  explicit Listener(int socket);

  // Readable while a call waits.
  int descriptor() const { return listener_.get(); }

  // None if a signal took the call back.
  std::optional<seccomp_notif> receive();
  // Whether that has ever happened. Such a call starts again, or fails with EINTR.
  bool lost_a_call() const { return lost_a_call_; }

  // These answer the call that was received last. `result` may be minus an errno.
  void answer(std::int64_t result);
  void pass_to_kernel();
  // Answers with a copy of our `file`, under that `number` or else the lowest that is free. Gives
  // the number, or minus the errno, in which case the call is still to be answered.
  int answer_with_file(int file, bool close_on_exec, std::optional<int> number = {});

  // Puts a copy of our `file` in place of the caller's descriptor, and answers nothing.
  void replace_file(int file, bool close_on_exec, int number);

 private:
  int add_file(int file, bool close_on_exec, std::optional<int> number, std::uint32_t flags);

  Descriptor listener_;
  std::optional<std::uint64_t> call_;
  bool lost_a_call_ = false;
};

}  // namespace perfrig::harness
