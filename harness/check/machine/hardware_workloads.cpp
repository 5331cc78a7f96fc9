// The workloads that need a hardware PMU. Each runs on every core PMU.
#include "harness/check/machine/workloads.h"
#include "perfrig/events/parser.h"

namespace perfrig::harness::machine_checks {

std::vector<Workload> hardware_workloads;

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

Judgement on_one_pmu(const LiveMachine& machine, const Event& instructions, const Event& cycles,
                     Judgement (*attempt)(const CorePmu&)) {
  Pinning pinning(machine.kernel);
  const CpuMap cpus = cycles.cpus ? intersect(*cycles.cpus, pinning.allowed()) : pinning.allowed();
  if (cpus.empty()) return {Result::kSkip, "this process may run on none of its CPUs"};
  pinning.move_to(cpus);
  CorePmu pmu{machine};
  if (kernel_opens(machine, {instructions})) pmu.instructions = instructions;
  if (kernel_opens(machine, {cycles})) pmu.cycles = cycles;
  if (!pmu.instructions && !pmu.cycles) {
    return {Result::kSkip, "no hardware PMU: the kernel has neither cycles nor instructions"};
  }
  return measure(machine, [&] { return attempt(pmu); });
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

Reading count_loop_alone(const LiveMachine& machine, const Event& event) {
  return count_during(open_all(machine, {event}), [&] { machine.loop(kLoopTurns); }).front();
}

GroupCapacity measure_capacity(const CorePmu& pmu) {
  // More than any PMU has; a kernel that checks no group would go on for ever.
  constexpr std::size_t kMostCounters = 64;
  GroupCapacity capacity{.event = pmu.any_event().name};
  for (std::size_t size = 1; size <= kMostCounters; ++size) {
    const std::vector<Event> group(size, pmu.any_event());
    // As perf opens it: Arm's driver leaves a leader out of its sum unless it is due to start.
    const Target on_exec{.threads = {0}, .enable_on_exec = true};
    if (!kernel_opens(pmu.machine, group, on_exec, Opening::kAsGroup)) break;
    capacity.opened = size;
    const std::vector<Reading> readings =
        count_during(open_all(pmu.machine, group, kThisThread, Opening::kAsGroup),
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

Judgement try_multiplexing(const CorePmu& pmu) {
  const std::size_t counters = measure_capacity(pmu).counts.size();
  if (counters == 0) return {Result::kSkip, "no counter is free"};
  const std::uint64_t alone = scaled(count_loop_alone(pmu.machine, pmu.any_event())).value_or(0);
  std::uint64_t loops = 0;
  const std::vector<Reading> readings =
      count_during(open_all(pmu.machine, std::vector(2 * counters, pmu.any_event())), [&] {
        const auto end = pmu.machine.kernel.now() + std::chrono::milliseconds(400);
        for (; pmu.machine.kernel.now() < end; ++loops) pmu.machine.loop(kLoopTurns);
      });
  return judge_multiplexing(alone * loops, readings);
}

WORKLOAD_CHECK(hardware_workloads, "hardware-instructions", {},
               "A known loop counts as that long") {
  return on_each_pmu(machine, try_instructions);
}

WORKLOAD_CHECK(hardware_workloads, "hardware-group-size", {}, "Every counter of a group counts") {
  return on_each_pmu(
      machine, [](const CorePmu& pmu) { return judge_group_capacity(measure_capacity(pmu)); });
}

WORKLOAD_CHECK(hardware_workloads, "hardware-multiplexing", {}, "Events that take turns scale") {
  return on_each_pmu(machine, try_multiplexing);
}

}  // namespace

}  // namespace perfrig::harness::machine_checks
