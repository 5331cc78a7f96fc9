// The workloads that need a hardware PMU.
#include "harness/check/machine/counted_loop.h"
#include "harness/check/machine/workloads.h"
#include "perfrig/events/parser.h"
#include "perfrig/support/error.h"

namespace perfrig::harness::machine_checks {
namespace {

constexpr std::uint64_t kLoopTurns = 10'000'000;

// One core PMU, on whose CPUs the thread stays meanwhile.
struct CorePmu {
  const LiveMachine& machine;
  // Of the user code of a thread. Each is absent if the PMU lacks it.
  std::optional<Event> instructions;
  std::optional<Event> cycles;

  // The steadier of the two.
  const Event& any_event() const { return instructions ? *instructions : *cycles; }
};

bool kernel_opens(const LiveMachine& machine, const EventList& group, const Target& target) {
  const Counters counters(group, target, {.strategy = "grouped"}, machine.kernel);
  return counters.status(0).state == EventStatus::State::kOpen;
}

bool pmu_has(const LiveMachine& machine, const Event& event) {
  EventList list;
  list.add(event);
  return kernel_opens(machine, list, kThisThread);
}

Judgement on_one_pmu(const LiveMachine& machine, const Event& instructions, const Event& cycles,
                     Judgement (*attempt)(const CorePmu&)) {
  Pinning pinning(machine.kernel);
  const CpuMap cpus = cycles.cpus ? intersect(*cycles.cpus, pinning.allowed()) : pinning.allowed();
  if (cpus.empty()) return {Result::kSkip, "this process may run on none of its CPUs"};
  pinning.move_to(cpus);
  CorePmu pmu{machine};
  if (pmu_has(machine, instructions)) pmu.instructions = instructions;
  if (pmu_has(machine, cycles)) pmu.cycles = cycles;
  if (!pmu.instructions && !pmu.cycles) {
    return {Result::kSkip, "no hardware PMU: the kernel has neither cycles nor instructions"};
  }
  return with_retries(machine, [&] { return attempt(pmu); });
}

Judgement on_each_pmu(const LiveMachine& machine, Judgement (*attempt)(const CorePmu&)) {
  EventCatalogue catalogue(machine.sysfs);
  const EventInstances instructions = resolve_event("instructions:u", catalogue);
  const EventInstances cycles = resolve_event("cycles:u", catalogue);
  std::vector<Judgement> parts;
  for (std::size_t pmu = 0; pmu < cycles.size(); ++pmu) {
    parts.push_back(on_one_pmu(machine, instructions.at(pmu), cycles[pmu], attempt));
    if (cycles.size() > 1) parts.back().detail.insert(0, cycles[pmu].pmu + ": ");
  }
  return worst_of(parts);
}

template <typename Work>
std::vector<Reading> count_during(Counters counters, Work work) {
  counters.enable();
  work();
  counters.disable();
  const Readings& all = counters.read();
  std::vector<Reading> readings;
  readings.reserve(all.events());
  for (std::size_t event = 0; event < all.events(); ++event) {
    readings.push_back(all.at(event, 0).value_or(Reading{}));
  }
  return readings;
}

Counters open_copies(const LiveMachine& machine, const Event& event, std::size_t copies) {
  EventList list;
  for (std::size_t n = 0; n < copies; ++n) list.add(event);
  return open_all(machine, list, kThisThread);
}

Reading count_loop_alone(const LiveMachine& machine, const Event& event) {
  return count_during(open_copies(machine, event, 1), [&] { machine.loop(kLoopTurns); }).front();
}

GroupCapacity measure_capacity(const CorePmu& pmu) {
  // More than any PMU has; a kernel that checks no group would go on for ever.
  constexpr std::size_t kMostCounters = 64;
  GroupCapacity capacity{.event = pmu.any_event().name};
  for (std::size_t size = 1; size <= kMostCounters; ++size) {
    EventList group;
    group.add_group(std::vector<Event>(size, pmu.any_event()));
    // As perf opens it: Arm's driver leaves a leader out of its sum unless it is due to start.
    if (!kernel_opens(pmu.machine, group, {.threads = {0}, .enable_on_exec = true})) break;
    capacity.opened = size;
    const std::vector<Reading> readings = count_during(open_all(pmu.machine, group, kThisThread),
                                                       [&] { pmu.machine.loop(kLoopTurns / 10); });
    if (readings.front().running == 0) continue;
    capacity.counts.clear();
    for (const Reading& reading : readings) capacity.counts.push_back(reading.value);
  }
  return capacity;
}

Judgement try_instructions(const CorePmu& pmu) {
  if (!pmu.instructions) return {Result::kSkip, "the PMU counts cycles but not instructions"};
  if (!kInstructionsPerTurn) return {Result::kSkip, "the counted loop is for x86-64 and arm64"};
  return judge_instructions(kLoopTurns * kInstructionsPerTurn.value_or(0),
                            count_loop_alone(pmu.machine, *pmu.instructions));
}

Judgement try_group_capacity(const CorePmu& pmu) {
  return judge_group_capacity(measure_capacity(pmu));
}

Judgement try_multiplexing(const CorePmu& pmu) {
  const std::size_t counters = measure_capacity(pmu).counts.size();
  if (counters == 0) return {Result::kSkip, "no counter is free"};
  const std::uint64_t alone = scaled(count_loop_alone(pmu.machine, pmu.any_event())).value_or(0);
  std::uint64_t loops = 0;
  const std::vector<Reading> readings =
      count_during(open_copies(pmu.machine, pmu.any_event(), 2 * counters), [&] {
        const auto end = pmu.machine.kernel.now() + std::chrono::milliseconds(400);
        for (; pmu.machine.kernel.now() < end; ++loops) pmu.machine.loop(kLoopTurns);
      });
  return judge_multiplexing(alone * loops, readings);
}

}  // namespace

Judgement check_instructions(const LiveMachine& machine) {
  return on_each_pmu(machine, try_instructions);
}

Judgement check_group_capacity(const LiveMachine& machine) {
  return on_each_pmu(machine, try_group_capacity);
}

Judgement check_multiplexing(const LiveMachine& machine) {
  return on_each_pmu(machine, try_multiplexing);
}

}  // namespace perfrig::harness::machine_checks
