#include "harness/check/machine/hardware/event_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <mutex>
#include <utility>

#include "perfrig/support/error.h"

namespace perfrig::harness::machine_checks {
namespace {

#if defined(__x86_64__)
constexpr bool kCanReadCounters = true;

std::uint64_t read_register(std::uint32_t counter) {
  std::uint32_t low = 0;
  std::uint32_t high = 0;
  asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(counter));
  return std::uint64_t{high} << 32 | low;
}
#elif defined(__aarch64__)
constexpr bool kCanReadCounters = true;

// The register's number is part of the instruction.
template <int Counter>
std::uint64_t read_event_register() {
  std::uint64_t value = 0;
  asm volatile("mrs %0, pmevcntr%c1_el0" : "=r"(value) : "i"(Counter));
  return value;
}

std::uint64_t read_register(std::uint32_t counter) {
  static constexpr auto kReaders = []<int... Counter>(std::integer_sequence<int, Counter...>) {
    return std::array{&read_event_register<Counter>...};
  }(std::make_integer_sequence<int, 31>());
  if (counter < kReaders.size()) return kReaders[counter]();
  std::uint64_t cycles = 0;
  asm volatile("mrs %0, pmccntr_el0" : "=r"(cycles));
  return cycles;
}
#else
constexpr bool kCanReadCounters = false;

std::uint64_t read_register(std::uint32_t /*counter*/) { return 0; }
#endif

// While any lives, a trap in a thread that has set `way_out` jumps there.
class TrapHandler {
 public:
  TrapHandler() {
    const std::scoped_lock lock(mutex_);
    struct sigaction action {};
    action.sa_handler = on_trap;
    if (users_++ > 0) return;
    ::sigaction(SIGSEGV, &action, &before_fault_);
    ::sigaction(SIGILL, &action, &before_illegal_);
  }
  TrapHandler(const TrapHandler&) = delete;
  TrapHandler& operator=(const TrapHandler&) = delete;
  ~TrapHandler() {
    const std::scoped_lock lock(mutex_);
    if (--users_ == 0) restore();
  }

  static inline thread_local sigjmp_buf* volatile way_out = nullptr;

 private:
  static void on_trap(int /*signal*/) {
    if (way_out != nullptr) ::siglongjmp(*way_out, 1);
    // Not ours: the instruction runs again, and meets the earlier handler.
    restore();
  }

  static void restore() {
    ::sigaction(SIGSEGV, &before_fault_, nullptr);
    ::sigaction(SIGILL, &before_illegal_, nullptr);
  }

  static inline std::mutex mutex_;
  static inline int users_ = 0;
  static inline struct sigaction before_fault_ {};
  static inline struct sigaction before_illegal_ {};
};

class LinuxEventPages final : public EventPages {
 public:
  LinuxEventPages(int fd, std::size_t ring_pages)
      : size_((1 + ring_pages) * static_cast<std::size_t>(::sysconf(_SC_PAGESIZE))),
        // The kernel overwrites no record of a ring that is writable.
        start_(::mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) {
    if (start_ != MAP_FAILED) return;
    const int code = errno;
    throw Unavailable(with_errno("cannot map an event's pages", code) +
                          (code == EPERM ? "; raise kernel.perf_event_mlock_kb or ulimit -l" : ""),
                      code);
  }
  LinuxEventPages(const LinuxEventPages&) = delete;
  LinuxEventPages& operator=(const LinuxEventPages&) = delete;
  ~LinuxEventPages() override { ::munmap(start_, size_); }

  std::span<const std::byte> bytes() const override {
    return {static_cast<const std::byte*>(start_), size_};
  }

  std::optional<std::uint64_t> read_counter(std::uint32_t counter) const override {
    if (!kCanReadCounters) throw Unavailable("perfrig reads counters only on x86-64 and arm64");
    sigjmp_buf here;
    if (sigsetjmp(here, 1) != 0) {
      TrapHandler::way_out = nullptr;
      return std::nullopt;
    }
    TrapHandler::way_out = &here;
    const std::uint64_t value = read_register(counter);
    TrapHandler::way_out = nullptr;
    return value;
  }

 private:
  TrapHandler handler_;
  std::size_t size_;
  void* start_;
};

}  // namespace

std::unique_ptr<EventPages> map_event(int fd, std::size_t ring_pages) {
  return std::make_unique<LinuxEventPages>(fd, ring_pages);
}

}  // namespace perfrig::harness::machine_checks
