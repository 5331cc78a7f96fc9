#include "perfrig/kernel/thread_executor.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>

#include "perfrig/kernel/affinity_mask.h"
#include "perfrig/kernel/counting_kernel.h"
#include "perfrig/kernel/spin.h"
#include "perfrig/support/descriptor.h"

namespace perfrig {
namespace {

// A number that one thread sets and one other waits on. Setting it is free unless that one sleeps.
class Beacon {
 public:
  explicit Beacon(SyscallTally& tally) : tally_(tally) {}

  std::uint32_t get() const { return value_; }

  void set(std::uint32_t value) {
    value_ = value;
    if (sleeping_) futex(FUTEX_WAKE_PRIVATE, 1, nullptr);
  }

  // May return early.
  void sleep_while(std::uint32_t value, const timespec* limit) {
    sleeping_ = true;
    if (value_ == value) futex(FUTEX_WAIT_PRIVATE, value, limit);
    sleeping_ = false;
  }

 private:
  void futex(int operation, std::uint32_t argument, const timespec* limit) {
    tally_.add(Syscall::kFutex);
    ::syscall(SYS_futex, &value_, operation, argument, limit);
  }

  SyscallTally& tally_;
  std::atomic<std::uint32_t> value_ = 0;
  std::atomic<bool> sleeping_ = false;
};

class ThreadWorker final : public Worker {
 public:
  ThreadWorker(Cpu cpu, std::function<void()> job, SyscallTally& tally)
      : home_(cpu), pinned_to_(cpu), job_(std::move(job)), tally_(tally) {
    constexpr std::size_t kStackBytes = 1 << 20;
    mask_.set_only(cpu);
    sigset_t every_signal;
    sigfillset(&every_signal);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kStackBytes);
    pthread_attr_setsigmask_np(&attributes, &every_signal);
    pthread_attr_setaffinity_np(&attributes, mask_.bytes(), mask_.get());
    tally_.add(Syscall::kClone);
    tally_.add(Syscall::kSetAffinity);
    started_ = pthread_create(&thread_, &attributes, serve, this) == 0;
    pthread_attr_destroy(&attributes);
  }

  ~ThreadWorker() override {
    if (!started_) return;
    // A thread must run to end, and its own CPU may never let it.
    recall();
    stopping_ = true;
    asked_.set(asked_.get() + 1);
    tally_.add(Syscall::kFutex);
    pthread_join(thread_, nullptr);
  }

  bool started() const { return started_; }

  void wake() override {
    pin(home_);
    asked_.set(asked_.get() + 1);
  }

  bool wait(std::chrono::nanoseconds limit) override {
    using Clock = std::chrono::steady_clock;
    // Being woken costs an IPI and, in a guest, tens of microseconds. But spinning on the worker's
    // own CPU would only hold it up.
    const std::chrono::microseconds spin(pinned_to_ == Cpu{::sched_getcpu()} ? 0 : 500);
    const Clock::time_point start = Clock::now();
    for (std::uint32_t done = done_.get(); done != asked_.get(); done = done_.get()) {
      const std::chrono::nanoseconds waited = Clock::now() - start;
      if (waited >= limit) return false;
      if (waited < spin) {
        spin_once();
        continue;
      }
      const auto rest = std::lldiv((limit - waited).count(), std::nano::den);
      const timespec timeout{rest.quot, rest.rem};
      done_.sleep_while(done, &timeout);
    }
    return true;
  }

  void recall() override { pin(Cpu{::sched_getcpu()}); }

 private:
  static void* serve(void* worker) {
    auto& self = *static_cast<ThreadWorker*>(worker);
    for (;;) {
      const std::uint32_t asked = self.asked_.get();
      if (self.stopping_) break;
      if (asked == self.done_.get()) {
        self.asked_.sleep_while(asked, nullptr);
      } else {
        self.job_();
        self.done_.set(asked);
      }
    }
    self.tally_.add(Syscall::kExit);
    return nullptr;
  }

  // Where the move is refused, the job still runs, from afar.
  void pin(Cpu cpu) {
    if (cpu == pinned_to_) return;
    mask_.set_only(cpu);
    tally_.add(Syscall::kSetAffinity);
    if (pthread_setaffinity_np(thread_, mask_.bytes(), mask_.get()) == 0) pinned_to_ = cpu;
  }

  const Cpu home_;
  Cpu pinned_to_;
  // Kept, so that a recall in the middle of a read allocates nothing.
  AffinityMask mask_{std::size_t{CPU_SETSIZE}};
  const std::function<void()> job_;
  SyscallTally& tally_;
  Beacon asked_{tally_};
  Beacon done_{tally_};
  std::atomic<bool> stopping_ = false;
  pthread_t thread_{};
  bool started_ = false;
};

}  // namespace

std::unique_ptr<Worker> ThreadExecutor::start(Cpu cpu, std::function<void()> job) {
  auto worker = std::make_unique<ThreadWorker>(cpu, std::move(job), tally_);
  return worker->started() ? std::move(worker) : nullptr;
}

void ThreadExecutor::reserve_descriptors(std::size_t count) {
  // The table grows to hold the highest descriptor, and never shrinks.
  constexpr std::uint64_t kSpare = 64;
  tally_.add(Syscall::kEventfd);
  const Descriptor lowest(::eventfd(0, EFD_CLOEXEC));
  if (!lowest) return;
  CountingKernel kernel(linux_kernel(), tally_);
  const DescriptorLimit limit = kernel.descriptor_limit();
  const std::uint64_t size =
      std::min(static_cast<std::uint64_t>(lowest.get()) + count + kSpare, limit.hard);
  if (size > limit.soft) kernel.set_descriptor_limit({size, limit.hard});
  tally_.add(Syscall::kFcntl);
  const int highest = ::fcntl(lowest.get(), F_DUPFD_CLOEXEC, static_cast<int>(size - 1));
  if (highest >= 0) kernel.close(highest);
  if (size > limit.soft) kernel.set_descriptor_limit(limit);
  tally_.add(Syscall::kClose);
}

Executor& thread_executor() {
  static SyscallTally unread;
  static ThreadExecutor executor(unread);
  return executor;
}

}  // namespace perfrig
