// The calls on an event that is open.
#include "harness/sim/simulated_kernel.h"

#include <sys/ioctl.h>

#include <cerrno>
#include <utility>

#include "perfrig/support/error.h"

namespace perfrig::harness {

SimulatedKernel::SimulatedKernel(SimMachine machine) : machine_(std::move(machine)) {
  machine_.possible = merge(machine_.possible, machine_.online);
  if (machine_.cpuset.empty()) machine_.cpuset = machine_.possible;
  if (intersect(machine_.cpuset, machine_.online).empty()) {
    throw InputError("a simulated machine needs a CPU to run on");
  }
  counters_on_.resize(static_cast<std::size_t>(number(machine_.possible.back())) + 1);
  call_from(0);
}

const SimulatedKernel::Counter* SimulatedKernel::find(int fd) const {
  if (fd < kFirstDescriptor || std::cmp_greater_equal(fd - kFirstDescriptor, counters_.size())) {
    return nullptr;
  }
  const Counter& event = counters_[static_cast<std::size_t>(fd - kFirstDescriptor)];
  return event.state == State::kClosed ? nullptr : &event;
}

std::optional<EventInfo> SimulatedKernel::describe(int fd) const {
  const Counter* event = find(fd);
  if (event == nullptr) return std::nullopt;
  return EventInfo{event->kind->asked, event->site, event->leader, event->read_format,
                   event->kind->event.pmu->name};
}

bool SimulatedKernel::has_hung_up(int fd) const {
  const Counter* event = find(fd);
  return event != nullptr && event->state == State::kEnded && !copies_of_.contains(fd);
}

int SimulatedKernel::inject(SimCall::Kind kind, const Site& site, std::uint64_t config,
                            bool is_member) {
  return on_call ? on_call({kind, caller_->cpu, site, config, is_member}) : 0;
}

// The errno of a call on `fd` before it has any effect, or 0.
int SimulatedKernel::enter(SimCall::Kind kind, int fd) {
  const Counter* event = find(fd);
  if (event == nullptr) {
    ++stray_;
    return EBADF;
  }
  return inject(kind, event->site, event->kind->asked.config, event->leader != fd);
}

void SimulatedKernel::interrupt(const Counter& event) {
  if (event.site.thread) return;
  const Cpu cpu = *cpu_of(event);
  if (cpu != caller_->cpu && machine_.online.contains(cpu)) ++ipis_;
}

void SimulatedKernel::interrupt_to_read(const Counter& event) {
  const SimPmu& pmu = *event.kind->event.pmu;
  if (pmu.local_reads && pmu.home_of(caller_->cpu) == cpu_of(event)) return;
  if (is_enabled(event) && is_on_pmu(event.leader)) interrupt(event);
}

void SimulatedKernel::switch_to(int id, bool on) {
  Counter& event = counter(id);
  if (event.state == State::kDead || event.state == State::kDeadButOn) {
    // Once its CPU is back it can be switched again, at the usual cost, and still counts nothing.
    const State wanted = on ? State::kDeadButOn : State::kDead;
    if (machine_.online.contains(*event.site.cpu) && std::exchange(event.state, wanted) != wanted) {
      interrupt(event);
    }
    return;
  }
  // Only an enable takes an event out of its error state, and not one that has lost its slots.
  if (event.state == State::kEnded || (event.state == State::kOn) == on) return;
  const KnownEvent& known = event.kind->event;
  if (event.leader == id && known.pmu->needs_slots(known.role)) return;
  event.state = on ? State::kOn : State::kOff;
  event.seen = runs_;
  interrupt(event);
  if (event.leader == id) on ? schedule(id) : unschedule(id);
}

void SimulatedKernel::reset(int fd) {
  interrupt_to_read(counter(fd));
  counter(fd).reading.value = 0;
  for (const int id : with_copies(fd)) counter(id).seen = runs_;
}

int SimulatedKernel::ioctl(int fd, std::uint32_t request, std::uint64_t argument) {
  SimCall::Kind kind{};
  switch (request) {
    case PERF_EVENT_IOC_ENABLE:
      kind = SimCall::Kind::kEnable;
      break;
    case PERF_EVENT_IOC_DISABLE:
      kind = SimCall::Kind::kDisable;
      break;
    case PERF_EVENT_IOC_RESET:
      kind = SimCall::Kind::kReset;
      break;
    // These need a sampling event, its buffer or a BPF program.
    case PERF_EVENT_IOC_REFRESH:
    case PERF_EVENT_IOC_PERIOD:
    case PERF_EVENT_IOC_SET_OUTPUT:
    case PERF_EVENT_IOC_PAUSE_OUTPUT:
    case PERF_EVENT_IOC_SET_BPF:
    case PERF_EVENT_IOC_QUERY_BPF:
      return find(fd) != nullptr ? -EINVAL : -EBADF;
    case PERF_EVENT_IOC_MODIFY_ATTRIBUTES:
      return find(fd) != nullptr ? -EOPNOTSUPP : -EBADF;
    default:
      return find(fd) != nullptr ? -ENOTTY : -EBADF;
  }
  if (const int code = enter(kind, fd)) return -code;
  const auto apply = [&](int event) {
    if (kind == SimCall::Kind::kReset) return reset(event);
    const bool on = kind == SimCall::Kind::kEnable;
    if (!on) step_if_due(event);
    if (!copies_of_.contains(event)) return switch_to(event, on);
    for (const int id : with_copies(event)) switch_to(id, on);
  };
  if ((argument & PERF_IOC_FLAG_GROUP) == 0) {
    apply(fd);
  } else {
    std::ranges::for_each(group_of(counter(fd).leader), apply);
  }
  return 0;
}

void SimulatedKernel::switch_own_events(bool on) {
  for (int fd = kFirstDescriptor; std::cmp_less(fd - kFirstDescriptor, counters_.size()); ++fd) {
    if (find(fd) != nullptr && counter(fd).owner == caller_id_) on ? enable(fd) : disable(fd);
  }
}

int SimulatedKernel::set_filter(int fd, const char* /*filter*/) {
  if (const int code = enter(SimCall::Kind::kSetFilter, fd)) return -code;
  return counter(fd).kind->asked.type == PERF_TYPE_TRACEPOINT ? 0 : -EINVAL;
}

int SimulatedKernel::get_id(int fd, std::uint64_t& id) {
  if (const int code = enter(SimCall::Kind::kGetId, fd)) return -code;
  id = static_cast<std::uint64_t>(fd);
  return 0;
}

long SimulatedKernel::read(int fd, std::span<std::uint64_t> buffer) {
  if (const int code = enter(SimCall::Kind::kRead, fd)) return -code;
  const Counter& event = counter(fd);
  if (event.state == State::kError) return 0;
  if (buffer.size() < read_words(event.read_format, counter(event.leader).size)) return -ENOSPC;
  step_if_due(fd);
  interrupt_to_read(event);

  const auto has = [&](std::uint64_t part) { return (event.read_format & part) != 0; };
  const bool whole_group = has(PERF_FORMAT_GROUP);
  int member = whole_group ? event.leader : fd;
  const Counter& first = counter(member);
  const std::uint32_t members = whole_group ? first.size : 1;
  std::size_t size = 0;
  buffer[size++] = whole_group ? members : first.reading.value;
  if (has(PERF_FORMAT_TOTAL_TIME_ENABLED)) buffer[size++] = first.reading.enabled;
  if (has(PERF_FORMAT_TOTAL_TIME_RUNNING)) buffer[size++] = first.reading.running;
  for (std::uint32_t left = members; left > 0; --left) {
    const Counter& one = counter(member);
    if (whole_group) buffer[size++] = one.reading.value;
    if (has(PERF_FORMAT_ID)) buffer[size++] = static_cast<std::uint64_t>(member);
    if (has(kFormatLost)) buffer[size++] = 0;
    member = one.next;
  }
  return static_cast<long>(size * sizeof buffer[0]);
}

int SimulatedKernel::close(int fd) {
  // As in Linux, a close that fails has closed the descriptor all the same.
  const int code = enter(SimCall::Kind::kClose, fd);
  if (find(fd) == nullptr) return -code;
  const Counter& event = counter(fd);
  interrupt(event);
  if (!event.site.thread) --counters_on_[static_cast<std::size_t>(number(*cpu_of(event)))];
  if (copies_of_.contains(fd)) end_counters(with_copies(fd));
  detach(fd, State::kClosed);
  --open_;
  return -code;
}

int SimulatedKernel::set_descriptor_limit(DescriptorLimit limit) {
  if (const int code = inject(SimCall::Kind::kSetLimit)) return -code;
  if (limit.soft > limit.hard || limit.hard > machine_.descriptors.hard) return -EPERM;
  machine_.descriptors = limit;
  return 0;
}

}  // namespace perfrig::harness
