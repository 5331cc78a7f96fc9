#include "harness/sim/serve/serve.h"

#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <future>

#include "harness/sim/machine_files.h"
#include "harness/sim/serve/listener.h"
#include "harness/sim/serve/server.h"
#include "harness/system/mounts.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

// The program is told the machine's limit, and cannot change its real one. So that is made ample.
rlimit real_descriptor_limit() {
  constexpr rlim_t kAmple = 65536;
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::min(limit.rlim_max, kAmple);
  return limit;
}

// Linux's usual ceiling. Programs loop up to the limit, and size tables by it.
DescriptorLimit believable(DescriptorLimit limit) {
  constexpr std::uint64_t kMostDescriptors = 1 << 20;
  return {std::min(limit.soft, kMostDescriptors), std::min(limit.hard, kMostDescriptors)};
}

// A signal in the midst of handing over a descriptor would leave the program without it.
void block_signals_in_this_thread() {
  sigset_t all;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

// Tells the server to stop, however the command ends.
struct StopOnLeaving {
  int event;
  ~StopOnLeaving() { ::eventfd_write(event, 1); }
};

}  // namespace

Served serve(Command command, const Sysfs& sysfs, SimMachine machine, Tracing tracing) {
  const std::vector<sock_filter>& filter = server_filter();
  const rlimit real_limit = real_descriptor_limit();
  machine.descriptors = believable(machine.descriptors);
  command.environment.try_emplace("PERF_CPUID", perf_cpuid(sysfs));
  command.environment.try_emplace("SYSFS_PATH", std::nullopt);

  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("cannot simulate");
  }
  const Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  const Descriptor stop(::eventfd(0, EFD_CLOEXEC));
  if (!stop) throw_errno("cannot simulate");
  command.before_exec = [&, earlier = command.before_exec] {
    keep_mounts_private();
    if (earlier) earlier();
    ::setrlimit(RLIMIT_NOFILE, &real_limit);
    install_filter(filter, theirs.get());
  };

  std::atomic<bool> server_failed = false;
  std::future<Served> server = std::async(std::launch::async, [&] {
    block_signals_in_this_thread();
    try {
      return run_server({ours.get(), stop.get()}, sysfs, std::move(machine),
                        static_cast<int>(real_limit.rlim_cur), tracing);
    } catch (...) {
      server_failed = true;
      throw;
    }
  });
  command.watch = [&, earlier = command.watch](const Finished& so_far) {
    return !server_failed && (!earlier || earlier(so_far));
  };
  Finished finished;
  {
    const StopOnLeaving stopper{stop.get()};
    finished = run_command(command);
  }
  Served served = server.get();
  served.finished = std::move(finished);
  return served;
}

}  // namespace perfrig::harness
