// The clock, and what the events count as it runs.
#include "harness/sim/simulated_kernel.h"

namespace perfrig::harness {

std::uint64_t SimulatedKernel::rate(std::uint64_t config, const Site& site) {
  const int place = site.cpu ? number(*site.cpu) : site.thread.value_or(0);
  return (config + 1) * 10000 + static_cast<std::uint64_t>(place);
}

// Whether it counts, and no time has passed since it started or was read.
bool SimulatedKernel::is_due(int id) {
  const Counter& event = counter(id);
  return machine_.clock == SimClock::kByCalls && event.seen == runs_ && is_enabled(event);
}

void SimulatedKernel::step_if_due(int fd) {
  if (machine_.clock != SimClock::kByCalls) return;
  const std::vector<int> ids = with_copies(fd);
  if (std::ranges::any_of(ids, [&](int id) { return is_due(id); })) run_for(kStep);
  for (const int id : ids) counter(id).seen = runs_;
}

void SimulatedKernel::count_group(int leader, std::uint64_t enabled, std::uint64_t running) {
  constexpr std::uint64_t kNanoseconds = 1'000'000;
  const bool bare = machine_.pmus.empty();
  const Counter& head = counter(leader);
  const Thread* thread = head.site.thread ? &threads_.at(*head.site.thread) : nullptr;
  const Cpu cpu = thread != nullptr ? thread->cpu : *cpu_of(head);
  const std::uint64_t place =
      place_of(cpu, thread != nullptr ? thread->number : head.cgroup, steps());
  // A thread's event waits while the thread is on another CPU, or another kind of core.
  if (head.site.thread && !bare &&
      (head.site.cpu.value_or(cpu) != cpu || (head.hardware && !head.hardware->covers(cpu)))) {
    running = 0;
  }
  int id = leader;
  do {
    const Counter& event = counter(id);
    id = event.next;
    if (event.state != State::kOn) continue;
    Reading& reading = counter(event.original).reading;
    reading.enabled += enabled * kNanoseconds;
    reading.running += running * kNanoseconds;
    reading.value += bare ? rate(event.kind->asked.config, event.site) * running
                          : thousandths_of(event.kind->rate.at(place), running);
  } while (id != leader);
}

// `leaders` has all of a context's groups that are on, or none.
void SimulatedKernel::count(const std::vector<int>& leaders, std::uint64_t milliseconds) {
  std::set<Context> done;
  std::unordered_map<int, std::uint64_t> turns;
  for (const int leader : leaders) {
    const Counter& head = counter(leader);
    if (head.competes() && !turns.contains(leader) && done.insert(context_of(head)).second) {
      schedules_.at(context_of(head)).take_turns(milliseconds, turns);
    }
    count_group(leader, milliseconds, head.competes() ? turns[leader] : milliseconds);
  }
}

void SimulatedKernel::run_for(std::chrono::milliseconds time) {
  ++runs_;
  // Rates change with each step, and a CPU goes offline in the middle of one.
  const auto piece = machine_.going_offline.empty() ? kStep : kStep / 2;
  for (const auto end = now_ + time; now_ < end;) {
    const auto length = machine_.pmus.empty() ? time : std::min(end - now_, piece - now_ % piece);
    count(enabled_, static_cast<std::uint64_t>(length.count()));
    now_ += length;
    for (const GoesOffline& fault : machine_.going_offline) {
      if (steps() + 1 == fault.step && now_ % kStep == kStep / 2) set_online(fault.cpu, false);
    }
  }
}

void SimulatedKernel::set_online(Cpu cpu, bool online) {
  const CpuMap one = CpuMap::of({number(cpu)});
  machine_.online = online ? merge(machine_.online, one) : subtract(machine_.online, one);
  if (online) return;
  int fd = kFirstDescriptor;
  for (const Counter& event : counters_) {
    // An uncore driver hands its events to another CPU.
    if (event.site == Site{.cpu = cpu} && event.state != State::kClosed &&
        event.kind->event.pmu->kind != SimPmu::Kind::kUncore) {
      detach(fd, State::kDead);
    }
    ++fd;
  }
  for (auto& [id, thread] : threads_) keep_to_affinity(thread);
}

}  // namespace perfrig::harness
