// Groups: who is in them, which are on, and which have their PMU.
#include <utility>

#include "harness/sim/simulated_kernel.h"
#include "perfrig/support/lists.h"

namespace perfrig::harness {

// An uncore PMU moves an event to the CPU of its cpumask.
std::optional<Cpu> SimulatedKernel::cpu_of(const Counter& event) {
  if (!event.site.cpu) return std::nullopt;
  return event.kind->event.pmu->home_of(*event.site.cpu);
}

SimulatedKernel::Context SimulatedKernel::context_of(const Counter& leader) {
  return {cpu_of(leader), leader.site.thread, leader.hardware};
}

std::vector<int> SimulatedKernel::group_of(int leader) {
  std::vector<int> group{leader};
  for (int id = counter(leader).next; id != leader; id = counter(id).next) group.push_back(id);
  return group;
}

std::vector<int> SimulatedKernel::with_copies(int fd) const {
  std::vector<int> ids{fd};
  if (const auto found = copies_of_.find(fd); found != copies_of_.end()) {
    append(ids, found->second);
  }
  return ids;
}

Demand SimulatedKernel::demand_of(int leader) {
  const Counter& head = counter(leader);
  Demand demand;
  int id = leader;
  do {
    const Counter& member = counter(id);
    const KnownEvent& event = member.kind->event;
    if (event.pmu == head.hardware) demand += Demand(*event.pmu, event.role, head.exclusive);
    id = member.next;
  } while (id != leader);
  return demand;
}

bool SimulatedKernel::is_enabled(const Counter& event) {
  return event.state == State::kOn && counter(event.leader).state == State::kOn;
}

bool SimulatedKernel::is_on_pmu(int leader) {
  const Counter& head = counter(leader);
  return !head.competes() ||
         schedules_.at(context_of(head)).is_placed({head.kind->event.code.config, leader});
}

// Starts a group whose leader is on.
void SimulatedKernel::schedule(int leader) {
  Counter& head = counter(leader);
  bool placed = true;
  for (PinnedInError& fault : machine_.in_error) {
    if (head.pinned && fault.which.include(head.kind->event, head.site.cpu, machine_.pmus)) {
      fault.has_happened = true;
      placed = false;
    }
  }
  if (placed && head.competes()) {
    PmuSchedule& pmu =
        schedules_.try_emplace(context_of(head), *head.hardware, machine_.nmi_watchdog)
            .first->second;
    placed = pmu.add({head.kind->event.code.config, leader}, demand_of(leader), head.pinned);
  }
  if (!placed) {
    head.state = State::kError;
    return;
  }
  // Not at the open, or a tool's probes of itself would change its workload's counts.
  if (head.site.thread && threads_.at(*head.site.thread).number == 0) {
    threads_.at(*head.site.thread).number = ++threads_counted_;
  }
  head.place = static_cast<std::int32_t>(enabled_.size());
  enabled_.push_back(leader);
  head.seen = runs_;
  for (int id = head.next; id != leader; id = counter(id).next) counter(id).seen = runs_;
}

void SimulatedKernel::unschedule(int leader) {
  Counter& head = counter(leader);
  if (head.place < 0) return;
  enabled_[static_cast<std::size_t>(head.place)] = enabled_.back();
  counter(enabled_.back()).place = head.place;
  enabled_.pop_back();
  head.place = -1;
  if (!head.competes()) return;
  const auto pmu = schedules_.find(context_of(head));
  pmu->second.remove({head.kind->event.code.config, leader});
  if (pmu->second.empty()) schedules_.erase(pmu);
}

// Adds a new counter to its thread, and to a group or to one of its own.
void SimulatedKernel::attach(int id, std::optional<int> leader) {
  Counter& event = counter(id);
  if (event.site.thread && event.state != State::kEnded) {
    threads_.at(*event.site.thread).counters.insert(id);
  }
  event.leader = leader.value_or(id);
  event.next = event.previous = id;
  event.size = 1;
  event.place = -1;
  event.hardware = nullptr;
  event.seen = runs_;
  Counter& head = counter(event.leader);
  if (leader) {
    event.next = *leader;
    event.previous = std::exchange(head.previous, id);
    counter(event.previous).next = id;
    ++head.size;
  }
  const SimPmu* pmu = event.kind->event.pmu;
  if (pmu->kind != SimPmu::Kind::kSoftware && (pmu->counters || head.hardware == nullptr)) {
    unschedule(event.leader);
    head.hardware = pmu;
  }
  if (head.state == State::kOn && head.place < 0) schedule(event.leader);
}

// Takes a counter out of its group and its thread. A leader's members go on, each alone.
void SimulatedKernel::detach(int id, State state) {
  Counter& event = counter(id);
  const int leader = event.leader;
  if (leader == id) {
    unschedule(id);
    for (int next = event.next; next != id;) {
      const int member = std::exchange(next, counter(next).next);
      const KnownEvent& known = counter(member).kind->event;
      State& own = counter(member).state;
      if (known.pmu->needs_slots(known.role) && own != State::kEnded) own = State::kError;
      attach(member, std::nullopt);
    }
  } else {
    Counter& head = counter(leader);
    const bool frees_a_counter = head.place >= 0 && event.kind->event.pmu->counters;
    if (frees_a_counter) unschedule(leader);
    counter(event.previous).next = event.next;
    counter(event.next).previous = event.previous;
    --head.size;
    if (frees_a_counter) schedule(leader);
  }
  if (event.site.thread && event.state != State::kEnded) {
    threads_.at(*event.site.thread).counters.erase(id);
  }
  event.leader = event.next = event.previous = id;
  event.size = 1;
  event.state = state;
}

}  // namespace perfrig::harness
