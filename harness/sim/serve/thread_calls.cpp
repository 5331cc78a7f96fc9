// Starting and ending threads and programs, and where they run.
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/rseq.h>
#include <sched.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>

#include "harness/sim/serve/call.h"
#include "perfrig/kernel/affinity_mask.h"

namespace perfrig::harness {
namespace {

Reply start_child(Call& call, std::uint64_t flags) {
  call.state.processes.fork(call.thread, flags);
  return kPassToKernel;
}

Reply start_child_by_clone3(Call& call) {
  const std::optional<std::uint64_t> flags = call.memory.get<std::uint64_t>(call.arguments[0]);
  return flags ? start_child(call, *flags) : kPassToKernel;
}

// The listener never shows a call's result, and a search of PATH fails several times.
bool exec_will_succeed(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  if (::access(path.c_str(), X_OK) != 0) return false;
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string start(4, '\0');
  return ::read(file.get(), start.data(), start.size()) < 0 || start == "\177ELF" ||
         start.starts_with("#!");
}

Reply start_program(Call& call, int folder, std::uint64_t path_at) {
  std::optional<std::string> path = call.memory.text(path_at);
  if (!path) return kPassToKernel;
  const std::string self = fmt::format("/proc/{}/", call.thread.id);
  if (constexpr std::string_view kSelf = "/proc/self/"; path->starts_with(kSelf)) {
    path->replace(0, kSelf.size(), self);
  } else if (path->empty()) {
    path = call.link_to(folder);
  } else {
    path->insert(0, path->starts_with('/') ? self + "root"
                    : folder == AT_FDCWD   ? self + "cwd/"
                                           : call.link_to(folder) + "/");
  }
  if (exec_will_succeed(*path)) {
    call.state.processes.exec(call.thread);
  } else if (::access(path->c_str(), X_OK) == 0) {
    // binfmt_misc may run it after all, and the area would then be another program's memory.
    call.thread.rseq = 0;
  }
  return kPassToKernel;
}

Reply end_thread(Call& call) {
  call.state.processes.end_thread(call.thread);
  return kPassToKernel;
}

// A signal makes a call that waits for the listener fail with EINTR, even a fork or a close, unless
// its handler restarts calls. Shells handle SIGCHLD without that, and would fail now and then.
Reply set_signal_handler(Call& call) {
  struct KernelAction {
    std::uint64_t handler;
    std::uint64_t flags;
  };
  std::optional<KernelAction> action = call.memory.get<KernelAction>(call.arguments[1]);
  constexpr std::uint64_t kIgnored = 1;
  if (!action || action->handler <= kIgnored || (action->flags & SA_RESTART) != 0) {
    return kPassToKernel;
  }
  action->flags |= SA_RESTART;
  if (call.integer(0) != SIGCHLD || !call.memory.put(call.arguments[1], *action)) {
    call.state.has_handler_without_restart = true;
  }
  return kPassToKernel;
}

std::size_t possible_bits(const Call& call) {
  return static_cast<std::size_t>(number(call.state.kernel.machine().possible.back())) + 1;
}

std::span<std::byte> bytes_of(AffinityMask& mask, std::size_t most) {
  return {reinterpret_cast<std::byte*>(mask.get()), std::min(mask.bytes(), most)};
}

pid_t named_thread(Call& call) {
  const pid_t id = call.thread_id(0);
  if (id != 0) call.state.processes.introduce(id);
  return id;
}

Reply get_affinity(Call& call) {
  call.role = CallRole::kAskAffinity;
  const std::size_t size = static_cast<unsigned>(call.arguments[1]);
  if (size * 8 < possible_bits(call) || size % sizeof(long) != 0) return -EINVAL;
  CpuMap& cpus = call.record.mask;
  if (const int result = call.state.kernel.get_affinity(named_thread(call), cpus)) return result;
  AffinityMask mask(possible_bits(call));
  const std::span<std::byte> bytes = bytes_of(mask, size);
  for (const Cpu cpu : cpus)
    CPU_SET_S(static_cast<std::size_t>(number(cpu)), bytes.size(), mask.get());
  return call.memory.write(call.arguments[2], bytes) ? std::ssize(bytes) : -EFAULT;
}

Reply set_affinity(Call& call) {
  AffinityMask mask(possible_bits(call));
  const bool is_readable =
      call.memory.read(call.arguments[2], bytes_of(mask, static_cast<unsigned>(call.arguments[1])));
  const CpuMap& cpus = call.record.mask = mask.cpus();
  call.role = cpus.size() == 1 ? CallRole::kPin : CallRole::kUnpin;
  if (!is_readable) return -EFAULT;
  const pid_t target = named_thread(call);
  const int result = call.state.kernel.set_affinity(target, std::span(cpus.begin(), cpus.end()));
  if (ServedThread* other = call.state.processes.find(target)) publish_cpu(call.state, *other);
  return result;
}

Reply get_cpu(Call& call) {
  const Cpu cpu = call.state.kernel.current_cpu();
  const auto put = [&](std::size_t argument, int value) {
    return call.arguments.at(argument) == 0 || call.memory.put(call.arguments.at(argument), value);
  };
  return put(0, number(cpu)) && put(1, call.state.tree.node_of(cpu)) ? 0 : -EFAULT;
}

// glibc's sched_getcpu() reads this area, so the real kernel must not write to it.
Reply register_cpu_area(Call& call) {
  ServedThread& thread = call.thread;
  const std::uint64_t area = call.arguments[0];
  if (call.integer(2) == RSEQ_FLAG_UNREGISTER) {
    if (area != thread.rseq || area == 0) return -EINVAL;
    thread.rseq = 0;
    return call.memory.put(area, std::array{0, int{RSEQ_CPU_ID_UNINITIALIZED}}) ? 0 : -EFAULT;
  }
  if (thread.rseq != 0) return area == thread.rseq ? -EBUSY : -EINVAL;
  if (!call.memory.get<std::uint64_t>(area)) return -EFAULT;
  thread.rseq = area;
  thread.cpu_in_rseq.reset();
  return 0;
}

// It is enough that the parent is seen before it reaps a child that made no call.
Reply wait_for_child(Call& /*call*/) { return kPassToKernel; }

}  // namespace

void publish_cpu(ServingState& state, ServedThread& thread) {
  state.kernel.call_from(thread.id);
  const Cpu cpu = state.kernel.current_cpu();
  if (thread.rseq == 0 || std::exchange(thread.cpu_in_rseq, cpu) == cpu) return;
  ProgramMemory(thread.id).put(thread.rseq, std::array{number(cpu), number(cpu)});
}

std::vector<Route> thread_calls() {
  return {
      {{"clone"}, [](Call& call) { return start_child(call, call.arguments[0]); }},
      {{"clone3"}, start_child_by_clone3},
      {{"fork"}, [](Call& call) { return start_child(call, 0); }},
      {{"vfork"}, [](Call& call) { return start_child(call, CLONE_VM); }},
      {{"execve"}, [](Call& call) { return start_program(call, AT_FDCWD, call.arguments[0]); }},
      {{"execveat"},
       [](Call& call) { return start_program(call, call.integer(0), call.arguments[1]); }},
      {{"exit"}, end_thread},
      {{"wait4"}, wait_for_child},
      {{"waitid"}, wait_for_child},
      {{"rt_sigaction"}, set_signal_handler},
      {{"sched_getaffinity"}, get_affinity},
      {{"sched_setaffinity"}, set_affinity},
      {{"getcpu"}, get_cpu},
      {{"rseq"}, register_cpu_area},
  };
}

}  // namespace perfrig::harness
