// How many times each system call was made through a seam. Any thread may add to it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

namespace perfrig {

enum class Syscall {
  kOpen,
  kIoctl,
  kRead,
  kClose,
  kGetAffinity,
  kSetAffinity,
  kLimit,
  kClone,
  kFutex,
  kExit,
  kEventfd,
  kFcntl,
};

// As strace spells them, in the order of Syscall.
inline constexpr std::array<std::string_view, 12> kSyscallNames{
    "perf_event_open", "ioctl",  "read",  "close", "sched_getaffinity", "sched_setaffinity",
    "prlimit64",       "clone3", "futex", "exit",  "eventfd2",          "fcntl"};

class SyscallTally {
 public:
  using Counts = std::array<std::uint64_t, kSyscallNames.size()>;

  void add(Syscall call) {
    counts_[static_cast<std::size_t>(call)].fetch_add(1, std::memory_order_relaxed);
  }
  std::uint64_t operator[](Syscall call) const { return counts_[static_cast<std::size_t>(call)]; }

  // The counts so far; the tally starts again from nothing.
  Counts take() {
    Counts taken{};
    for (std::size_t call = 0; call < taken.size(); ++call) taken[call] = counts_[call].exchange(0);
    return taken;
  }

 private:
  std::array<std::atomic<std::uint64_t>, kSyscallNames.size()> counts_{};
};

}  // namespace perfrig
