// perf_event_open(). Where a call has several faults, the order of the tests here decides its
// errno, so it is the kernel's order.
#include <cerrno>

#include "harness/sim/simulated_kernel.h"

namespace perfrig::harness {
namespace {

Modes modes_of(const perf_event_attr& attr, const SimPmu& pmu) {
  // No guest ever runs.
  if (attr.exclude_host && pmu.kind == SimPmu::Kind::kCore) return Modes::kNeither;
  if (attr.exclude_user) return attr.exclude_kernel ? Modes::kNeither : Modes::kKernel;
  return attr.exclude_kernel ? Modes::kUser : Modes::kBoth;
}

}  // namespace

int SimulatedKernel::early_refusal(const OpenCall& call, const Site& site) {
  if (const int code = malformed(call)) return code;
  const perf_event_attr& attr = call.attr;
  const int paranoid = machine_.paranoid.value_or(-1);
  if (paranoid >= 3 || (paranoid >= 2 && !attr.exclude_kernel)) return EACCES;
  if (open_ + kFirstDescriptor >= machine_.descriptors.soft) return EMFILE;
  if (call.leader && find(*call.leader) == nullptr) return EBADF;
  if (site.thread && thread_of(*site.thread) == nullptr) return ESRCH;
  if (site.cpu ? !machine_.possible.contains(*site.cpu) : !site.thread) return EINVAL;
  const bool inherited_group_read = attr.inherit && (attr.read_format & PERF_FORMAT_GROUP) != 0;
  return inherited_group_read && machine_.refuses_group_read_with_inherit ? EINVAL : 0;
}

Admission SimulatedKernel::choose_pmu(const OpenCall& call) {
  if (!machine_.pmus.empty()) return identify(machine_.pmus, call.code(), call.site.cpu);
  const std::uint32_t asked = call.attr.type;
  const bool is_generic = asked == PERF_TYPE_HARDWARE || asked == PERF_TYPE_HW_CACHE;
  SimPmu& pmu = bare_pmus_[is_generic ? std::uint32_t{PERF_TYPE_RAW} : asked];
  if (asked != PERF_TYPE_SOFTWARE && asked != PERF_TYPE_TRACEPOINT) {
    if (machine_.hardware_counters == 0) return {ENOENT};
    pmu.kind = SimPmu::Kind::kCore;
    pmu.counters = machine_.hardware_counters;
  }
  return {0, {&pmu, call.code()}};
}

int SimulatedKernel::late_refusal(const OpenCall& call, const Counter& event) {
  const KnownEvent& known = event.kind->event;
  const Site& site = event.site;
  for (RefusedOpen& fault : machine_.refused) {
    if (!fault.which.include(known, site.cpu, machine_.pmus)) continue;
    fault.has_happened = true;
    return fault.code;
  }
  if (const int code = pmu_refusal(*known.pmu, call.attr, site.thread || call.cgroup)) return code;
  if (known.pmu->needs_slots(known.role) &&
      (event.leader == event.original || counter(event.leader).kind->event.role != Role::kSlots)) {
    return EINVAL;
  }
  if (is_sampling(call.attr)) return EOPNOTSUPP;
  if (!site.thread && machine_.paranoid >= 1) return EACCES;
  if (!site.thread && !machine_.online.contains(*site.cpu)) return ENODEV;
  return event.leader == event.original ? 0 : group_refusal(event, event.leader);
}

int SimulatedKernel::group_refusal(const Counter& event, int leader) {
  const Counter& head = counter(leader);
  if (head.leader != leader || cpu_of(head) != cpu_of(event) ||
      head.site.thread != event.site.thread ||
      (event.site.thread && head.inherit != event.inherit) || event.pinned || event.exclusive) {
    return EINVAL;
  }
  const KnownEvent& known = event.kind->event;
  if (known.pmu->kind != SimPmu::Kind::kSoftware && head.hardware != nullptr) {
    if (head.hardware != known.pmu) return EINVAL;
    if (head.competes()) {
      Demand demand = demand_of(leader);
      demand += Demand(*known.pmu, known.role);
      // As in Linux, the watchdog's counter is not thought of: such a group opens and never runs.
      if (!demand.fits(*known.pmu, {})) return EINVAL;
    }
  }
  const std::size_t words = std::max(read_words(head.read_format, head.size + 1),
                                     read_words(event.read_format, head.size + 1));
  return words > kLargestRead ? E2BIG : 0;
}

const SimulatedKernel::Kind* SimulatedKernel::kind_of(const OpenCall& call,
                                                      const KnownEvent& event) {
  const Modes modes = modes_of(call.attr, *event.pmu);
  const auto [entry, added] = kinds_.try_emplace({call.code(), event.pmu, modes});
  if (added)
    entry->second = {call.code(), event, rate_of(event, modes, machine_.pmus, machine_.rates)};
  return &entry->second;
}

int SimulatedKernel::open(const perf_event_attr& attr, const Site& site,
                          std::optional<int> leader) {
  return open({.attr = attr, .site = site, .leader = leader});
}

int SimulatedKernel::open_with_extras(const perf_event_attr& attr, const OpenExtras& extras,
                                      const Site& site, std::optional<int> leader) {
  OpenCall call{attr, extras.config3, extras.config4, site, leader};
  if (extras.cgroup) {
    call.flags = PERF_FLAG_PID_CGROUP;
    call.cgroup = static_cast<std::uint64_t>(*extras.cgroup);
  }
  return open(call);
}

int SimulatedKernel::open(const OpenCall& call) {
  const perf_event_attr& attr = call.attr;
  Site site = call.site;
  if (site.thread == 0) site.thread = caller_id_;
  if (call.cgroup) site.thread.reset();
  int code = inject(SimCall::Kind::kOpen, site, attr.config, call.leader.has_value());
  if (code == 0) code = early_refusal(call, site);
  if (code != 0) return -code;
  const Admission admission = choose_pmu(call);
  if (admission.refusal != 0) return -admission.refusal;

  const int fd = kFirstDescriptor + static_cast<int>(counters_.size());
  const auto leader = (call.flags & PERF_FLAG_FD_NO_GROUP) != 0 ? std::nullopt : call.leader;
  const Counter wanted{.kind = kind_of(call, admission.event),
                       .site = site,
                       .original = fd,
                       .leader = leader.value_or(fd),
                       .owner = caller_id_,
                       .read_format = static_cast<std::uint8_t>(attr.read_format),
                       .state = attr.disabled ? State::kOff : State::kOn,
                       .pinned = attr.pinned != 0,
                       .exclusive = attr.exclusive != 0,
                       .inherit = attr.inherit != 0,
                       .inherit_thread = attr.inherit_thread != 0,
                       .on_exec = attr.enable_on_exec != 0,
                       .remove_on_exec = attr.remove_on_exec != 0};
  if (const int late = late_refusal(call, wanted)) return -late;

  Counter& event = counters_.emplace_back(wanted);
  ++open_;
  if (call.cgroup) {
    event.cgroup = cgroups_.try_emplace(*call.cgroup, cgroups_.size() + 1).first->second;
  }
  const bool starts = !attr.disabled && (!leader || counter(*leader).state == State::kOn);
  attach(fd, leader);
  const bool is_first =
      !site.thread && counters_on_[static_cast<std::size_t>(number(*cpu_of(event)))]++ == 0;
  if (is_first || starts) interrupt(event);
  return fd;
}

}  // namespace perfrig::harness
