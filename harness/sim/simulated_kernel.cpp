#include "harness/sim/simulated_kernel.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <tuple>
#include <utility>

#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

bool needs_hardware_counter(std::uint32_t type) {
  return type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT;
}

// The generic hardware types all belong to the core PMU.
std::uint32_t pmu_of(std::uint32_t type) {
  return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE ? std::uint32_t{PERF_TYPE_RAW}
                                                                  : type;
}

std::size_t read_size_in_words(std::uint64_t format, std::size_t members) {
  const auto times = static_cast<std::size_t>(
      std::popcount(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)));
  const std::size_t each = (format & PERF_FORMAT_ID) != 0 ? 2 : 1;
  return (format & PERF_FORMAT_GROUP) != 0 ? 1 + times + members * each : times + each;
}

std::size_t slot_of(Cpu cpu) { return static_cast<std::size_t>(number(cpu)); }

}  // namespace

SimulatedKernel::SimulatedKernel(SimMachine machine) : machine_(std::move(machine)) {
  machine_.possible = merge(machine_.possible, machine_.online);
  if (machine_.cpuset.empty()) machine_.cpuset = machine_.possible;
  affinity_ = intersect(machine_.cpuset, machine_.online);
  if (affinity_.empty()) throw InputError("a simulated machine needs a CPU to run on");
  current_ = affinity_.front();
  counters_on_.resize(slot_of(machine_.possible.back()) + 1);
}

bool SimulatedKernel::is_open(int fd) {
  return fd >= kFirstDescriptor && std::cmp_less(fd - kFirstDescriptor, counters_.size()) &&
         counter(fd).state != State::kClosed;
}

int SimulatedKernel::inject(SimCall::Kind kind, const Site& site, std::uint64_t config,
                            bool is_member) {
  return on_call ? on_call({kind, current_, site, config, is_member}) : 0;
}

// The errno of a call on `fd` before it has any effect, or 0.
int SimulatedKernel::enter(SimCall::Kind kind, int fd) {
  if (!is_open(fd)) {
    ++stray_;
    return EBADF;
  }
  const Counter& event = counter(fd);
  return inject(kind, event.site, event.config, event.leader != fd);
}

void SimulatedKernel::interrupt(const Site& site) {
  if (site.cpu && site.cpu != current_ && machine_.online.contains(*site.cpu)) ++ipis_;
}

int SimulatedKernel::refusal(const perf_event_attr& attr, const Site& site) const {
  const int paranoid = machine_.paranoid.value_or(-1);
  if (paranoid >= 3 || (paranoid >= 2 && !attr.exclude_kernel)) return EACCES;
  if (open_ + kFirstDescriptor >= machine_.descriptors.soft) return EMFILE;
  if (site.cpu ? !machine_.possible.contains(*site.cpu) : !site.thread) return EINVAL;
  if (attr.inherit && (attr.read_format & PERF_FORMAT_GROUP) != 0 &&
      machine_.refuses_group_read_with_inherit) {
    return EINVAL;
  }
  if (needs_hardware_counter(attr.type) && machine_.hardware_counters == 0) return ENOENT;
  if (paranoid >= 1 && !site.thread) return EACCES;
  return site.cpu && !machine_.online.contains(*site.cpu) ? ENODEV : 0;
}

int SimulatedKernel::group_refusal(const perf_event_attr& attr, const Site& site, int leader) {
  if (!is_open(leader)) return EBADF;
  const Counter& head = counter(leader);
  if (head.leader != leader || head.site != site || head.inherit != attr.inherit || attr.pinned) {
    return EINVAL;
  }
  if (needs_hardware_counter(attr.type)) {
    const std::vector<std::uint32_t> pmus = hardware_in(leader);
    if (!pmus.empty() && pmus.front() != pmu_of(attr.type)) return EINVAL;
    if (pmus.size() >= machine_.hardware_counters) return EINVAL;
  }
  constexpr std::size_t kLargestRead = 16384 / sizeof(std::uint64_t);
  const std::size_t size = members_[leader].size() + 2;
  return read_size_in_words(head.read_format, size) > kLargestRead ? E2BIG : 0;
}

int SimulatedKernel::open(const perf_event_attr& attr, const Site& site,
                          std::optional<int> leader) {
  int code = inject(SimCall::Kind::kOpen, site, attr.config, leader.has_value());
  if (code == 0) code = refusal(attr, site);
  if (code == 0 && leader) code = group_refusal(attr, site, *leader);
  if (code != 0) return -code;

  const int fd = kFirstDescriptor + static_cast<int>(counters_.size());
  counters_.push_back({.site = site,
                       .config = attr.config,
                       .type = attr.type,
                       .leader = leader.value_or(fd),
                       .read_format = static_cast<std::uint8_t>(attr.read_format),
                       .state = attr.disabled ? State::kOff : State::kOn,
                       .pinned = attr.pinned != 0,
                       .inherit = attr.inherit != 0,
                       .on_exec = attr.enable_on_exec != 0});
  ++open_;
  if (leader) members_[*leader].push_back(fd);
  if (needs_hardware_counter(attr.type)) hardware_leaders_.insert(leader.value_or(fd));
  const bool is_first = site.cpu && counters_on_[slot_of(*site.cpu)]++ == 0;
  if (is_first || is_enabled(counter(fd))) interrupt(site);
  if (is_enabled(counter(fd))) place_groups();
  return fd;
}

int SimulatedKernel::switch_to(int fd, bool on) {
  if (const int code = enter(on ? SimCall::Kind::kEnable : SimCall::Kind::kDisable, fd)) {
    return -code;
  }
  Counter& event = counter(fd);
  if (event.state == State::kDead || event.state == State::kDeadButOn) {
    // Once its CPU is back it can be switched again, at the usual cost, and still counts nothing.
    const State wanted = on ? State::kDeadButOn : State::kDead;
    if (machine_.online.contains(*event.site.cpu) && std::exchange(event.state, wanted) != wanted) {
      interrupt(event.site);
    }
    return 0;
  }
  // Only an enable takes an event out of its error state.
  if ((event.state == State::kOn) == on) return 0;
  event.state = on ? State::kOn : State::kOff;
  interrupt(event.site);
  if (on) place_groups();
  return 0;
}

int SimulatedKernel::set_filter(int fd, const char* /*filter*/) {
  if (const int code = enter(SimCall::Kind::kSetFilter, fd)) return -code;
  return counter(fd).type == PERF_TYPE_TRACEPOINT ? 0 : -EINVAL;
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
  const auto has = [&](std::uint64_t part) { return (event.read_format & part) != 0; };
  const std::vector<int> group = has(PERF_FORMAT_GROUP) ? group_of(event.leader) : std::vector{fd};
  if (buffer.size() < read_size_in_words(event.read_format, group.size())) return -ENOSPC;
  if (is_enabled(event) && counter(event.leader).placed) interrupt(event.site);

  std::size_t size = 0;
  const Reading& first = counter(group.front()).reading;
  buffer[size++] = has(PERF_FORMAT_GROUP) ? group.size() : first.value;
  if (has(PERF_FORMAT_TOTAL_TIME_ENABLED)) buffer[size++] = first.enabled;
  if (has(PERF_FORMAT_TOTAL_TIME_RUNNING)) buffer[size++] = first.running;
  for (const int member : group) {
    if (has(PERF_FORMAT_GROUP)) buffer[size++] = counter(member).reading.value;
    if (has(PERF_FORMAT_ID)) buffer[size++] = static_cast<std::uint64_t>(member);
  }
  return static_cast<long>(size * sizeof buffer[0]);
}

int SimulatedKernel::close(int fd) {
  // As in Linux, a close that fails has closed the descriptor all the same.
  const int code = enter(SimCall::Kind::kClose, fd);
  if (!is_open(fd)) return -code;
  Counter& event = counter(fd);
  interrupt(event.site);
  if (event.site.cpu) --counters_on_[slot_of(*event.site.cpu)];
  if (event.leader == fd) {
    dissolve(fd);
  } else {
    std::erase(members_[event.leader], fd);
  }
  hardware_leaders_.erase(fd);
  event.state = State::kClosed;
  --open_;
  return -code;
}

int SimulatedKernel::get_affinity(CpuMap& cpus) {
  if (const int code = inject(SimCall::Kind::kGetAffinity)) return -code;
  cpus = affinity_;
  return 0;
}

int SimulatedKernel::set_affinity(std::span<const Cpu> cpus) {
  const Site target = cpus.size() == 1 ? Site{.cpu = cpus.front()} : Site{};
  if (const int code = inject(SimCall::Kind::kSetAffinity, target)) return -code;
  std::vector<Cpu> allowed;
  std::copy_if(cpus.begin(), cpus.end(), std::back_inserter(allowed),
               [&](Cpu cpu) { return may_run_on(cpu); });
  if (allowed.empty()) return -EINVAL;
  affinity_ = CpuMap(std::move(allowed));
  if (!affinity_.contains(current_)) current_ = affinity_.front();
  if (is_held(current_)) ++stalls_;
  return 0;
}

int SimulatedKernel::set_descriptor_limit(DescriptorLimit limit) {
  if (const int code = inject(SimCall::Kind::kSetLimit)) return -code;
  if (limit.soft > limit.hard || limit.hard > machine_.descriptors.hard) return -EPERM;
  machine_.descriptors = limit;
  return 0;
}

bool SimulatedKernel::may_run_on(Cpu cpu) const {
  return machine_.online.contains(cpu) && machine_.cpuset.contains(cpu);
}

void SimulatedKernel::run_on(Cpu cpu, const std::function<void()>& job) {
  if (is_held(cpu)) ++stalls_;
  const Cpu caller = current_;
  // The kernel moves a thread whose CPU has gone.
  if (may_run_on(cpu)) current_ = cpu;
  job();
  current_ = caller;
}

std::vector<int> SimulatedKernel::group_of(int leader) {
  std::vector<int> group{leader};
  if (const auto found = members_.find(leader); found != members_.end()) {
    group.insert(group.end(), found->second.begin(), found->second.end());
  }
  return group;
}

std::vector<std::uint32_t> SimulatedKernel::hardware_in(int leader) {
  std::vector<std::uint32_t> pmus;
  for (const int fd : group_of(leader)) {
    if (needs_hardware_counter(counter(fd).type)) pmus.push_back(pmu_of(counter(fd).type));
  }
  return pmus;
}

void SimulatedKernel::dissolve(int leader) {
  for (const int fd : group_of(leader)) counter(fd).leader = fd;
  members_.erase(leader);
}

bool SimulatedKernel::is_enabled(const Counter& event) {
  return event.state == State::kOn && counter(event.leader).state == State::kOn;
}

// Gives each PMU to its pinned groups, then to the others from this turn's first until one does not
// fit. The order is that of their configs, so that it does not depend on the order of opening.
void SimulatedKernel::place_groups() {
  using Pmu = std::tuple<std::optional<Cpu>, std::optional<pid_t>, std::uint32_t>;
  std::map<Pmu, std::vector<int>> contenders;
  for (const int fd : hardware_leaders_) {
    const Counter& head = counter(fd);
    const std::vector<std::uint32_t> pmus = hardware_in(fd);
    if (head.state != State::kOn || pmus.empty()) continue;
    contenders[{head.site.cpu, head.site.thread, pmus.front()}].push_back(fd);
  }
  for (auto& [pmu, leaders] : contenders) {
    std::ranges::stable_sort(leaders, {}, [&](int fd) { return counter(fd).config; });
    const auto flexible = std::stable_partition(leaders.begin(), leaders.end(),
                                                [&](int fd) { return counter(fd).pinned; });
    if (flexible != leaders.end()) {
      std::rotate(flexible, flexible + turn_ % (leaders.end() - flexible), leaders.end());
    }
    std::size_t free = machine_.hardware_counters;
    for (const int fd : leaders) {
      Counter& head = counter(fd);
      const std::size_t needed = hardware_in(fd).size();
      head.placed = needed <= free;
      if (head.placed) {
        free -= needed;
      } else if (head.pinned) {
        head.state = State::kError;
      } else {
        free = 0;
      }
    }
  }
}

std::uint64_t SimulatedKernel::rate(std::uint64_t config, const Site& site) {
  const int place = site.cpu ? number(*site.cpu) : site.thread.value_or(0);
  return (config + 1) * 10000 + static_cast<std::uint64_t>(place);
}

void SimulatedKernel::advance(std::chrono::milliseconds time) {
  const auto nanoseconds = static_cast<std::uint64_t>(std::chrono::nanoseconds(time).count());
  for (Counter& event : counters_) {
    if (!is_enabled(event)) continue;
    event.reading.enabled += nanoseconds;
    if (!counter(event.leader).placed) continue;
    event.reading.running += nanoseconds;
    event.reading.value +=
        rate(event.config, event.site) * static_cast<std::uint64_t>(time.count());
  }
  now_ += time;
}

void SimulatedKernel::run_for(std::chrono::milliseconds time) {
  if (hardware_leaders_.empty()) return advance(time);
  for (auto left = time.count(); left > 0; --left) {
    advance(std::chrono::milliseconds(1));
    ++turn_;
    place_groups();
  }
}

void SimulatedKernel::exec(pid_t thread) {
  for (Counter& event : counters_) {
    if (event.site.thread == thread && std::exchange(event.on_exec, false) &&
        event.state == State::kOff) {
      event.state = State::kOn;
    }
  }
  place_groups();
}

void SimulatedKernel::set_online(Cpu cpu, bool online) {
  const CpuMap one = CpuMap::of({number(cpu)});
  machine_.online = online ? merge(machine_.online, one) : subtract(machine_.online, one);
  if (online) return;
  int fd = kFirstDescriptor;
  for (Counter& event : counters_) {
    if (event.site.cpu == cpu && event.state != State::kClosed) {
      event.state = State::kDead;
      dissolve(fd);
    }
    ++fd;
  }
  if (current_ == cpu) current_ = intersect(machine_.online, machine_.cpuset).front();
}

}  // namespace perfrig::harness
