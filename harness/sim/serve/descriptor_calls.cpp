// Copying and closing descriptors, and their limit.
#include <fcntl.h>
#include <linux/close_range.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cstring>

#include "harness/sim/serve/call.h"

namespace perfrig::harness {
namespace {

bool is_open_in(const Call& call, int fd) {
  struct stat link {};
  return call.find(fd) != nullptr || ::lstat(call.link_to(fd).c_str(), &link) == 0;
}

bool is_within_limit(const Call& call, int fd) {
  return fd >= 0 && std::cmp_less(fd, call.state.kernel.descriptor_limit().soft);
}

// What the real kernel does about the stand-in, if there is one.
Reply pass_unless_mere_number(const Call& call, int fd, int result = 0) {
  return fd < call.state.real_limit ? kPassToKernel : result;
}

// Null if the real kernel can copy `fd` alone, as it can a file that holds its own text.
const ServedDescriptor* to_copy(Call& call, int fd) {
  call.use_event(fd, CallRole::kOther);
  const ServedDescriptor* from = call.find(fd);
  return from != nullptr && (from->event || from->file->node.kind != TreeNode::Kind::kFile)
             ? from
             : nullptr;
}

Reply give_copy(Call& call, const ServedDescriptor& from, bool close_on_exec,
                std::optional<int> number = {}) {
  return call.give({from.event, from.file, close_on_exec}, number);
}

Reply close_descriptor(Call& call) {
  const int fd = call.integer(0);
  if (call.find(fd) == nullptr) return kPassToKernel;
  call.role = CallRole::kOther;
  call.use_event(fd, CallRole::kClose);
  call.descriptors().erase(fd);
  return pass_unless_mere_number(call, fd);
}

Reply close_descriptors(Call& call) {
  const auto first = static_cast<unsigned>(call.arguments[0]);
  const auto last = static_cast<unsigned>(call.arguments[1]);
  const auto flags = static_cast<unsigned>(call.arguments[2]);
  if ((flags & ~(CLOSE_RANGE_CLOEXEC | CLOSE_RANGE_UNSHARE)) != 0) return kPassToKernel;
  DescriptorTable& table = call.descriptors();
  for (auto at = table.begin(); at != table.end();) {
    const bool inside =
        std::cmp_greater_equal(at->first, first) && std::cmp_less_equal(at->first, last);
    if (inside && (flags & CLOSE_RANGE_CLOEXEC) == 0) {
      if (at->second.event) call.role = CallRole::kClose;
      at = table.erase(at);
    } else {
      (at++)->second.close_on_exec |= inside;
    }
  }
  return kPassToKernel;
}

Reply duplicate(Call& call) {
  const ServedDescriptor* from = to_copy(call, call.integer(0));
  return from != nullptr ? give_copy(call, *from, false) : kPassToKernel;
}

Reply duplicate_onto(Call& call, int flags) {
  const int fd = call.integer(0);
  const int target = call.integer(1);
  if (fd == target || (flags & ~O_CLOEXEC) != 0) return -EINVAL;
  if (const ServedDescriptor* from = to_copy(call, fd)) {
    return is_within_limit(call, target) ? give_copy(call, *from, flags != 0, target) : -EBADF;
  }
  if (target < call.state.real_limit && call.find(target) != nullptr && is_open_in(call, fd)) {
    call.descriptors().erase(target);
  }
  return kPassToKernel;
}

Reply duplicate_as_dup2(Call& call) {
  const int fd = call.integer(0);
  if (fd != call.integer(1)) return duplicate_onto(call, 0);
  return call.find(fd) != nullptr ? fd : kPassToKernel;
}

Reply duplicate_from(Call& call, int lowest, bool close_on_exec) {
  const ServedDescriptor* from = to_copy(call, call.integer(0));
  if (from == nullptr) return kPassToKernel;
  if (!is_within_limit(call, lowest)) return -EINVAL;
  // Where the kernel may choose, no other thread can take the number first.
  int free = 0;
  while (free < lowest && is_open_in(call, free)) ++free;
  if (free == lowest) return give_copy(call, *from, close_on_exec);
  for (free = lowest; is_open_in(call, free);) ++free;
  return give_copy(call, *from, close_on_exec, free);
}

Reply control_descriptor(Call& call) {
  const int fd = call.integer(0);
  const int command = call.integer(1);
  ServedDescriptor* descriptor = call.find(fd);
  if (descriptor == nullptr) return kPassToKernel;
  call.use_event(fd, CallRole::kOther);
  if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) {
    return duplicate_from(call, call.integer(2), command == F_DUPFD_CLOEXEC);
  }
  if (command == F_GETFD) return descriptor->close_on_exec ? FD_CLOEXEC : 0;
  if (command == F_GETFL) return descriptor->event ? O_RDWR : O_RDONLY;
  if (command == F_SETFD) descriptor->close_on_exec = (call.integer(2) & FD_CLOEXEC) != 0;
  return pass_unless_mere_number(call, fd);
}

Reply set_close_on_exec(Call& call) {
  ServedDescriptor* descriptor = call.find(call.integer(0));
  if (descriptor == nullptr) return kPassToKernel;
  descriptor->close_on_exec = call.integer(1) == FIOCLEX;
  return pass_unless_mere_number(call, call.integer(0));
}

// The receiver would get only the stand-in.
Reply send_message(Call& call) {
  if (call.descriptors().empty()) return kPassToKernel;
  std::optional<msghdr> message = call.memory.get<msghdr>(call.arguments[1]);
  constexpr std::size_t kLargestControl = 128 << 10;
  if (!message || message->msg_controllen > kLargestControl) return kPassToKernel;
  std::vector<std::byte> control(message->msg_controllen);
  if (!call.memory.read(reinterpret_cast<std::uint64_t>(message->msg_control), control)) {
    return kPassToKernel;
  }
  cmsghdr header{};
  for (std::size_t at = 0; at + sizeof header <= control.size();
       at += CMSG_ALIGN(header.cmsg_len)) {
    std::memcpy(&header, &control[at], sizeof header);
    if (header.cmsg_len < sizeof header || header.cmsg_len > control.size() - at) break;
    if (header.cmsg_level != SOL_SOCKET || header.cmsg_type != SCM_RIGHTS) continue;
    int fd = 0;
    for (std::size_t next = CMSG_LEN(0); next + sizeof fd <= header.cmsg_len; next += sizeof fd) {
      std::memcpy(&fd, &control[at + next], sizeof fd);
      if (call.use_event(fd, CallRole::kOther) == nullptr) continue;
      say_once(call.state.refusals,
               "sending an event through a socket is not simulated: it got EOPNOTSUPP");
      return -EOPNOTSUPP;
    }
  }
  return kPassToKernel;
}

// Either address may be 0.
Reply exchange_limit(Call& call, std::uint64_t wanted_at, std::uint64_t old_at) {
  call.role = CallRole::kOther;
  const DescriptorLimit old = call.state.kernel.descriptor_limit();
  if (wanted_at != 0) {
    const std::optional<rlimit> wanted = call.memory.get<rlimit>(wanted_at);
    if (!wanted) return -EFAULT;
    if (wanted->rlim_cur > wanted->rlim_max) return -EINVAL;
    const int result = call.state.kernel.set_descriptor_limit({wanted->rlim_cur, wanted->rlim_max});
    if (result != 0) return result;
  }
  return old_at == 0 || call.memory.put(old_at, rlimit{old.soft, old.hard}) ? 0 : -EFAULT;
}

Reply exchange_limit_of(Call& call) {
  const pid_t process = call.thread_id(0);
  if (process != 0 && call.state.processes.find(process) == nullptr) return kPassToKernel;
  return exchange_limit(call, call.arguments[2], call.arguments[3]);
}

}  // namespace

std::vector<Route> descriptor_calls() {
  return {
      {{"close"}, close_descriptor},
      {{"close_range"}, close_descriptors},
      {{"dup"}, duplicate},
      {{"dup2"}, duplicate_as_dup2},
      {{"dup3"}, [](Call& call) { return duplicate_onto(call, call.integer(2)); }},
      {{"fcntl"}, control_descriptor},
      {{"ioctl", 1, kWholeInt, FIOCLEX}, set_close_on_exec},
      {{"ioctl", 1, kWholeInt, FIONCLEX}, set_close_on_exec},
      {{"sendmsg"}, send_message},
      {{"prlimit64", 1, kWholeInt, RLIMIT_NOFILE}, exchange_limit_of},
      {{"getrlimit", 0, kWholeInt, RLIMIT_NOFILE},
       [](Call& call) { return exchange_limit(call, 0, call.arguments[1]); }},
      {{"setrlimit", 0, kWholeInt, RLIMIT_NOFILE},
       [](Call& call) { return exchange_limit(call, call.arguments[1], 0); }},
      // A ring would open, read and close behind the listener's back.
      {{"io_uring_setup"}, [](Call& /*call*/) { return Reply(-ENOSYS); }},
  };
}

}  // namespace perfrig::harness
