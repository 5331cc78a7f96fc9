// Threads: where they run, and the events that follow them.
#include <cerrno>
#include <utility>

#include "harness/sim/simulated_kernel.h"

namespace perfrig::harness {

// Null if there is none.
SimulatedKernel::Thread* SimulatedKernel::thread_of(pid_t thread) {
  if (thread == 0) return caller_;
  if (machine_.pmus.empty() && !has_thread(thread)) add_thread(thread);
  return has_thread(thread) ? &threads_.at(thread) : nullptr;
}

void SimulatedKernel::add_thread(pid_t thread, std::optional<pid_t> parent, bool in_same_process) {
  // The number has come round again.
  if (has_thread(thread)) exit(thread);
  const Thread* from = parent && has_thread(*parent) ? &threads_.at(*parent) : nullptr;
  Thread& added = threads_[thread];
  added.affinity = from != nullptr ? from->affinity : intersect(machine_.cpuset, machine_.online);
  added.cpu = added.affinity.front();
  keep_to_affinity(added);
  if (from == nullptr) return;
  for (const int id : from->counters) {
    const Counter& event = counter(id);
    if (event.leader == id && event.inherit && (in_same_process || !event.inherit_thread)) {
      inherit_group(id, thread);
    }
  }
}

void SimulatedKernel::inherit_group(int leader, pid_t thread) {
  std::optional<int> new_leader;
  for (const int from : group_of(leader)) {
    const int id = --last_copy_;
    Counter& copy = copies_.emplace(id, counter(from)).first->second;
    copy.site.thread = thread;
    if (copy.state != State::kOn) copy.state = State::kOff;
    copies_of_[copy.original].insert(id);
    attach(id, new_leader);
    if (!new_leader) new_leader = id;
  }
}

void SimulatedKernel::call_from(pid_t thread) {
  if (!has_thread(thread)) add_thread(thread);
  caller_id_ = thread;
  caller_ = &threads_.at(thread);
}

// Copies go. An event stays, with its group, for whoever has yet to read it.
void SimulatedKernel::end_counters(const std::vector<int>& ids) {
  for (const int id : ids) {
    Counter& event = counter(id);
    if (id < 0) {
      detach(id, State::kClosed);
      const auto siblings = copies_of_.find(event.original);
      siblings->second.erase(id);
      if (siblings->second.empty()) copies_of_.erase(siblings);
      copies_.erase(id);
    } else if (event.state != State::kEnded) {
      unschedule(id);
      threads_.at(*event.site.thread).counters.erase(id);
      event.state = State::kEnded;
    }
  }
}

void SimulatedKernel::exec(pid_t thread) {
  if (!has_thread(thread)) return;
  std::vector<int> removed;
  for (const int id : threads_.at(thread).counters) {
    Counter& event = counter(id);
    if (event.remove_on_exec) removed.push_back(id);
    if (event.on_exec && event.state == State::kOff) switch_to(id, true);
    event.on_exec = false;
  }
  end_counters(removed);
}

void SimulatedKernel::exit(pid_t thread) {
  if (thread == 0 || !has_thread(thread)) return;
  const std::set<int>& own = threads_.at(thread).counters;
  const std::vector<int> ids(own.begin(), own.end());
  // It counts for the step under way, and the clock stands: so no count depends on which of several
  // threads ends first.
  if (std::ranges::any_of(ids, [&](int id) { return is_due(id); })) {
    std::vector<int> leaders = ids;
    std::erase_if(leaders, [&](int id) { return counter(id).place < 0; });
    count(leaders, static_cast<std::uint64_t>(kStep.count()));
  }
  end_counters(ids);
  if (caller_id_ == thread) call_from(0);
  threads_.erase(thread);
}

// The kernel moves a thread that may not stay, to any CPU if its own have all gone.
void SimulatedKernel::keep_to_affinity(Thread& thread) {
  if (thread.affinity.contains(thread.cpu) && machine_.online.contains(thread.cpu)) return;
  const auto cpu = std::ranges::find_if(thread.affinity, [&](Cpu one) { return may_run_on(one); });
  if (cpu != thread.affinity.end()) {
    thread.cpu = *cpu;
    return;
  }
  thread.affinity = intersect(machine_.cpuset, machine_.online);
  if (thread.affinity.empty()) thread.affinity = machine_.online;
  thread.cpu = thread.affinity.front();
}

int SimulatedKernel::get_affinity(pid_t thread, CpuMap& cpus) {
  if (const int code = inject(SimCall::Kind::kGetAffinity)) return -code;
  const Thread* found = thread_of(thread);
  if (found == nullptr) return -ESRCH;
  cpus = intersect(found->affinity, machine_.online);
  return 0;
}

int SimulatedKernel::set_affinity(pid_t thread, std::span<const Cpu> cpus) {
  const Site target = cpus.size() == 1 ? Site{.cpu = cpus.front()} : Site{};
  if (const int code = inject(SimCall::Kind::kSetAffinity, target)) return -code;
  Thread* found = thread_of(thread);
  if (found == nullptr) return -ESRCH;
  std::vector<Cpu> allowed;
  std::copy_if(cpus.begin(), cpus.end(), std::back_inserter(allowed),
               [&](Cpu cpu) { return may_run_on(cpu); });
  if (allowed.empty()) return -EINVAL;
  found->affinity = CpuMap(std::move(allowed));
  const Cpu before = found->cpu;
  keep_to_affinity(*found);
  if (found->cpu != before) ++moves_;
  if (is_held(found->cpu)) ++stalls_;
  return 0;
}

bool SimulatedKernel::may_run_on(Cpu cpu) const {
  return machine_.online.contains(cpu) && machine_.cpuset.contains(cpu);
}

void SimulatedKernel::run_on(Cpu cpu, const std::function<void()>& job) {
  if (is_held(cpu)) ++stalls_;
  const Cpu before = caller_->cpu;
  // The kernel moves a thread whose CPU has gone.
  if (may_run_on(cpu)) caller_->cpu = cpu;
  job();
  caller_->cpu = before;
}

}  // namespace perfrig::harness
