#include "harness/sim/serve/listener.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

[[noreturn]] void throw_no_listener(int code) {
  const std::string cause =
      code == EBUSY ? "this process is served by a listener already, and Linux allows only one"
                    : with_errno("seccomp's listener is not to be had", code) +
                          "; it needs Linux 5.19, and a container that allows seccomp(2)";
  throw Unavailable("cannot simulate: " + cause, code);
}

// An errno, and with a 0 the listener.
struct Handover {
  Handover() = default;
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;

  int code = 0;
  iovec data{&code, sizeof code};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
};

}  // namespace

std::optional<int> syscall_number(const char* name) {
  const int number = ::seccomp_syscall_resolve_name(name);
  return number < 0 ? std::nullopt : std::optional(number);
}

bool is_native(const seccomp_data& call) {
  constexpr int kX32Bit = 0x40000000;
  static const std::uint32_t native = ::seccomp_arch_native();
  return call.arch == native && (call.nr & kX32Bit) == 0;
}

std::vector<sock_filter> compile_filter(const std::vector<Interception>& interceptions) {
  const std::unique_ptr<void, void (*)(void*)> filter(::seccomp_init(SCMP_ACT_ALLOW),
                                                      ::seccomp_release);
  const auto expect = [](int result) {
    if (result < 0) throw_no_listener(-result);
  };
  expect(::seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_NOTIFY));
  for (const Interception& call : interceptions) {
    const std::optional<int> number = syscall_number(call.name);
    if (!number) continue;
    const scmp_arg_cmp condition{call.argument, SCMP_CMP_MASKED_EQ, call.mask, call.value};
    expect(::seccomp_rule_add_array(filter.get(), SCMP_ACT_NOTIFY, *number, call.mask != 0 ? 1 : 0,
                                    &condition));
  }
  // libseccomp 2.5 cannot load a filter with the flags that install_filter() needs.
  const Descriptor file(::memfd_create("filter", MFD_CLOEXEC));
  expect(::seccomp_export_bpf(filter.get(), file.get()));
  std::vector<sock_filter> program(BPF_MAXINSNS);
  const ssize_t size = ::pread(file.get(), program.data(), program.size() * sizeof program[0], 0);
  if (size <= 0) throw_errno("cannot compile the seccomp filter");
  program.resize(static_cast<std::size_t>(size) / sizeof program[0]);
  return program;
}

void install_filter(const std::vector<sock_filter>& filter, int socket) {
  const sock_fprog program{static_cast<unsigned short>(filter.size()),
                           const_cast<sock_filter*>(filter.data())};
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  // Without the second flag, a signal would make a call that has had its effect start again.
  const auto listener = static_cast<int>(::syscall(
      SYS_seccomp, SECCOMP_SET_MODE_FILTER,
      SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, &program));
  Handover handover;
  if (listener < 0) {
    handover.code = errno;
    handover.message.msg_controllen = 0;
  } else {
    const cmsghdr header{CMSG_LEN(sizeof listener), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(handover.control.data(), &header, sizeof header);
    std::memcpy(handover.control.data() + CMSG_LEN(0), &listener, sizeof listener);
  }
  // sendmsg() itself would wait for the listener that it sends.
  mmsghdr one{handover.message};
  if (::sendmmsg(socket, &one, 1, MSG_NOSIGNAL) < 0 || listener < 0) ::_exit(127);
}

Listener::Listener(int socket) {
  Handover handover;
  // Nothing comes from a child that an outer filter killed for asking.
  if (::recvmsg(socket, &handover.message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) <= 0) {
    throw_no_listener(EPERM);
  }
  if (handover.code != 0) throw_no_listener(handover.code);
  if (handover.message.msg_controllen == 0) throw Error(with_errno("cannot simulate", EMFILE));
  int listener = -1;
  std::memcpy(&listener, handover.control.data() + CMSG_LEN(0), sizeof listener);
  listener_.reset(listener);
  // Since Linux 6.6: each side wakes the other on its own CPU, which is quicker.
  constexpr unsigned long kSetFlags = SECCOMP_IOW(4, std::uint64_t);
  constexpr unsigned long kSyncWakeUp = 1;
  ::ioctl(listener, kSetFlags, kSyncWakeUp);
}

std::optional<seccomp_notif> Listener::receive() {
  seccomp_notif call{};
  if (::seccomp_notify_receive(listener_.get(), &call) != 0) {
    if (errno != ENOENT && errno != EINTR) throw_errno("cannot receive a system call");
    return std::nullopt;
  }
  // The kernel numbers calls as they come, and hands them over in that order.
  if (call_ && call.id != *call_ + 1) lost_a_call_ = true;
  call_ = call.id;
  return call;
}

// An answer fails only if the caller has been killed meanwhile.
void Listener::answer(std::int64_t result) {
  seccomp_notif_resp response{.id = *call_, .val = result};
  if (result < 0) response = {.id = *call_, .error = static_cast<std::int32_t>(result)};
  ::seccomp_notify_respond(listener_.get(), &response);
}

void Listener::pass_to_kernel() {
  seccomp_notif_resp response{.id = *call_, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  ::seccomp_notify_respond(listener_.get(), &response);
}

int Listener::answer_with_file(int file, bool close_on_exec, std::optional<int> number) {
  return add_file(file, close_on_exec, number, SECCOMP_ADDFD_FLAG_SEND);
}

void Listener::replace_file(int file, bool close_on_exec, int number) {
  add_file(file, close_on_exec, number, 0);
}

int Listener::add_file(int file, bool close_on_exec, std::optional<int> number,
                       std::uint32_t flags) {
  if (number) flags |= SECCOMP_ADDFD_FLAG_SETFD;
  const seccomp_notif_addfd request{.id = *call_,
                                    .flags = flags,
                                    .srcfd = static_cast<std::uint32_t>(file),
                                    .newfd = static_cast<std::uint32_t>(number.value_or(0)),
                                    .newfd_flags = close_on_exec ? unsigned{O_CLOEXEC} : 0U};
  const int result = ::ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_ADDFD, &request);
  return result < 0 ? -errno : result;
}

}  // namespace perfrig::harness
