// Opening, switching, reading, mapping and polling events.
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <bit>
#include <climits>
#include <cstddef>

#include "harness/sim/serve/call.h"
#include "perfrig/support/lists.h"

namespace perfrig::harness {
namespace {

// The errno, or 0.
int read_attribute(Call& call, OpenCall& open) {
  const std::uint64_t size_at = call.arguments[0] + offsetof(perf_event_attr, size);
  const std::optional<std::uint32_t> size = call.memory.get<std::uint32_t>(size_at);
  if (!size) return EFAULT;
  if (const std::optional<std::size_t> length = attr_bytes(*size)) {
    std::vector<std::byte> bytes(*length);
    if (!call.memory.read(call.arguments[0], bytes)) return EFAULT;
    if (copy_attr(bytes, open)) return 0;
  }
  call.memory.put(size_at, kKnownAttrSize);
  return E2BIG;
}

// Completes `open` for the model, and `asked` with our own numbers. Gives the errno, or 0.
int read_target(Call& call, OpenCall& open, OpenCall& asked) {
  const int pid = call.integer(1);
  open.flags = call.arguments[4];
  if (call.integer(2) != -1) open.site.cpu = Cpu{call.integer(2)};
  asked = open;
  if ((open.flags & PERF_FLAG_PID_CGROUP) != 0 && pid != -1) {
    struct stat cgroup {};
    if (::stat(call.link_to(pid).c_str(), &cgroup) != 0 || !S_ISDIR(cgroup.st_mode)) return EBADF;
    asked.cgroup = open.cgroup = cgroup.st_ino;
  } else if (pid != -1) {
    const pid_t id = call.thread_id(1);
    open.site.thread = id;
    asked.site.thread = id == 0 ? call.thread.number : call.state.processes.introduce(id);
  }
  if (call.integer(3) != -1) {
    const ServedDescriptor* leader = call.find(call.integer(3));
    const bool is_event = leader != nullptr && leader->event;
    open.leader = is_event ? leader->event->handle : -1;
    asked.leader = is_event ? leader->event->asked->number : 0;
  }
  return 0;
}

Reply open_event(Call& call) {
  call.role = CallRole::kOpen;
  OpenCall open;
  if (const int code = read_attribute(call, open)) return -code;
  const auto asked = std::make_shared<AskedEvent>();
  call.record.event = asked;
  if (const int code = read_target(call, open, asked->call)) return -code;

  SimulatedKernel& kernel = call.state.kernel;
  const int handle = kernel.open(open);
  if (handle == -EOPNOTSUPP && is_sampling(open.attr)) {
    say_once(
        call.state.refusals,
        "sampling is not simulated: an event with a sample period or frequency got EOPNOTSUPP");
  }
  if (handle < 0) return handle;
  if (open.site.thread) {
    say_once(call.state.notes, "The IPIs of events that follow a thread are not predicted.");
  }
  asked->number = ++call.state.events_opened;
  asked->pmu = kernel.describe(handle)->pmu;
  return call.give({.event = std::make_shared<ServedEvent>(kernel, handle, asked),
                    .close_on_exec = (open.flags & PERF_FLAG_FD_CLOEXEC) != 0});
}

Reply control_event(Call& call) {
  const auto request = static_cast<std::uint32_t>(call.arguments[1]);
  const std::uint64_t argument = call.arguments[2];
  const ServedEvent* event =
      call.use_event(call.integer(0), request == PERF_EVENT_IOC_ENABLE    ? CallRole::kEnable
                                      : request == PERF_EVENT_IOC_DISABLE ? CallRole::kDisable
                                                                          : CallRole::kSetUp);
  if (event == nullptr) return kPassToKernel;
  call.record.request = request;
  SimulatedKernel& kernel = call.state.kernel;
  if (request == PERF_EVENT_IOC_ID) {
    std::uint64_t id = 0;
    if (const int result = kernel.get_id(event->handle, id)) return result;
    call.record.words = {id};
    return call.memory.put(argument, id) ? 0 : -EFAULT;
  }
  if (request == PERF_EVENT_IOC_SET_FILTER) {
    const std::optional<std::string> filter = call.memory.text(argument);
    return filter ? kernel.set_filter(event->handle, filter->c_str()) : -EFAULT;
  }
  if (call.role != CallRole::kSetUp || request == PERF_EVENT_IOC_RESET) {
    call.record.whole_group = (argument & PERF_IOC_FLAG_GROUP) != 0;
  }
  return kernel.ioctl(event->handle, request, argument);
}

Reply switch_own_events(Call& call) {
  const bool on = call.integer(0) == PR_TASK_PERF_EVENTS_ENABLE;
  call.role = on ? CallRole::kEnable : CallRole::kDisable;
  call.state.kernel.switch_own_events(on);
  return 0;
}

std::int64_t read_counts(Call& call, const ServedEvent& event, std::uint64_t address,
                         std::uint64_t size) {
  std::array<std::uint64_t, SimulatedKernel::kLargestRead> room;
  const long bytes = call.state.kernel.read(
      event.handle, std::span(room).first(std::min(size / sizeof room[0], room.size())));
  if (bytes <= 0) return bytes;
  const std::span words = std::span(room).first(static_cast<std::size_t>(bytes) / sizeof room[0]);
  if (!call.memory.write(address, std::as_bytes(words))) return -EFAULT;
  append(call.record.words, words);
  return bytes;
}

Reply read_other(Call& call) {
  const ServedDescriptor* descriptor = call.find(call.integer(0));
  if (descriptor == nullptr) return kPassToKernel;
  call.role = CallRole::kOther;
  return descriptor->file->node.kind == TreeNode::Kind::kFolder ? -EISDIR : kPassToKernel;
}

Reply read_descriptor(Call& call) {
  const ServedEvent* event = call.use_event(call.integer(0), CallRole::kRead);
  if (event == nullptr) return read_other(call);
  return read_counts(call, *event, call.arguments[1], call.arguments[2]);
}

// Linux reads the event once for each buffer, until one is not filled.
Reply read_into_buffers(Call& call) {
  const ServedEvent* event = call.use_event(call.integer(0), CallRole::kRead);
  if (event == nullptr) return read_other(call);
  if (call.arguments[2] > IOV_MAX) return -EINVAL;
  std::vector<iovec> buffers(call.arguments[2]);
  if (!call.memory.read(call.arguments[1], std::as_writable_bytes(std::span(buffers)))) {
    return -EFAULT;
  }
  std::int64_t sum = 0;
  for (const iovec& buffer : buffers) {
    const std::int64_t bytes =
        read_counts(call, *event, reinterpret_cast<std::uint64_t>(buffer.iov_base), buffer.iov_len);
    if (bytes < 0) return sum > 0 ? sum : bytes;
    sum += bytes;
    if (std::cmp_not_equal(bytes, buffer.iov_len)) break;
  }
  return sum;
}

// The real kernel maps a file that takes the stand-in's place. Its first page offers no rdpmc.
Reply map_event(Call& call) {
  const int fd = call.integer(4);
  ServedEvent* event = call.use_event(fd, CallRole::kOther);
  if (event == nullptr) return kPassToKernel;
  const auto page = static_cast<std::uint64_t>(::getpagesize());
  const std::uint64_t pages = (call.arguments[1] + page - 1) / page;
  const OpenCall& open = event->asked->call;
  if ((open.attr.inherit && !open.site.cpu) || call.arguments[5] != 0 ||
      (pages != 1 && !std::has_single_bit(pages - 1))) {
    return -EINVAL;
  }
  if (fd >= call.state.real_limit) {
    say_once(call.state.refusals,
             "an event could not be mapped, and got ENOMEM: only a process's first 2,048 can be, "
             "and no more than half of `ulimit -Hn`");
    return -ENOMEM;
  }
  perf_event_mmap_page header{};
  header.cap_bit0_is_deprecated = 1;
  header.size = offsetof(perf_event_mmap_page, time_cycles);
  header.data_offset = page;
  header.data_size = (pages - 1) * page;
  const Descriptor file(::memfd_create("perf_event", MFD_CLOEXEC));
  if (!file || ::ftruncate(file.get(), static_cast<off_t>(pages * page)) != 0 ||
      ::pwrite(file.get(), &header, sizeof header, 0) < 0) {
    return -ENOMEM;
  }
  ServedDescriptor& descriptor = *call.find(fd);
  call.state.listener.replace_file(file.get(), descriptor.close_on_exec, fd);
  descriptor.waits_for_hang_up = false;
  event->is_mapped = call.state.has_mapped_an_event = true;
  return kPassToKernel;
}

// A mapped event is quiet until it hangs up. With a pipe that does the same as its stand-in, the
// real kernel can do the waiting, whatever else the program waits for.
Reply prepare_to_wait(Call& call) {
  if (!call.state.has_mapped_an_event) return kPassToKernel;
  for (auto& [fd, descriptor] : call.descriptors()) {
    if (fd >= call.state.real_limit) break;
    ServedEvent* event = descriptor.event.get();
    if (event == nullptr || !event->is_mapped || descriptor.waits_for_hang_up) continue;
    if (!event->hang_up) {
      event->hang_up.emplace();
      call.state.polled.push_back(descriptor.event);
    }
    call.state.listener.replace_file(event->hang_up->reader.get(), descriptor.close_on_exec, fd);
    descriptor.waits_for_hang_up = true;
  }
  return kPassToKernel;
}

// A BPF program would count in the real kernel, and could not read a simulated event.
Reply refuse_bpf(Call& call) {
  say_once(call.state.refusals, "BPF is not simulated: bpf(2) got ENOSYS");
  return -ENOSYS;
}

}  // namespace

std::vector<Route> event_calls() {
  return {
      {{"perf_event_open"}, open_event},
      {{"ioctl", 1, _IOC_TYPEMASK << _IOC_TYPESHIFT, PERF_EVENT_IOC_ENABLE}, control_event},
      {{"prctl", 0, kWholeInt, PR_TASK_PERF_EVENTS_ENABLE}, switch_own_events},
      {{"prctl", 0, kWholeInt, PR_TASK_PERF_EVENTS_DISABLE}, switch_own_events},
      {{"bpf"}, refuse_bpf},
      {{"read"}, read_descriptor},
      {{"readv"}, read_into_buffers},
      {{"mmap", 3, MAP_SHARED | MAP_ANONYMOUS, MAP_SHARED}, map_event},
      {{"poll"}, prepare_to_wait},
      {{"ppoll"}, prepare_to_wait},
      {{"select"}, prepare_to_wait},
      {{"pselect6"}, prepare_to_wait},
      {{"epoll_ctl"}, prepare_to_wait},
  };
}

}  // namespace perfrig::harness
