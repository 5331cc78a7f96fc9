// The workloads that hold a core PMU's counts to known answers.
#include <algorithm>

#include "harness/check/machine/hardware/core_pmu.h"
#include "harness/check/machine/hardware/hardware_judges.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness::machine_checks {

std::vector<Workload> hardware_workloads;

namespace {

// Under a millisecond on most cores, so that some runs meet no interrupt.
constexpr std::uint64_t kShortLoop = 1'000'000;
constexpr std::uint64_t kLongLoop = 10 * kShortLoop;
constexpr const char* kCounterTaken =
    "the counters did not run throughout; is another program counting?";

std::vector<Reading> count_loop(const LiveMachine& machine, Counters& counters,
                                std::uint64_t turns) {
  std::vector<Reading> readings = count_during(counters, [&] { machine.loop(turns); });
  if (!ran_throughout(readings.front())) throw CheckEnded(Result::kSkip, kCounterTaken);
  return readings;
}

// Interrupts only add, so the least of a few runs is the loop's own count.
Judgement try_exact_count(const CorePmu& pmu, const Event& event, std::uint64_t per_turn,
                          std::size_t largest) {
  constexpr int kRuns = 5;
  std::optional<Counters> group = open_fullest_group(pmu.machine, event, largest);
  if (!group) return {Result::kSkip, kCounterTaken};
  LoopCounts counts{event.name, kShortLoop * per_turn, pmu.user_only};
  counts.counters.assign(group->events().size(), {UINT64_MAX, UINT64_MAX});
  for (int run = 0; run < kRuns; ++run) {
    const std::vector<Reading> once = count_loop(pmu.machine, *group, kShortLoop);
    const std::vector<Reading> twice = count_loop(pmu.machine, *group, 2 * kShortLoop);
    for (std::size_t n = 0; n < counts.counters.size(); ++n) {
      LoopCounts::Counter& least = counts.counters[n];
      least = {std::min(least.once, once[n].value), std::min(least.twice, twice[n].value)};
    }
  }
  return judge_loop_counts(counts);
}

Judgement check_exact_count(const CorePmu& pmu, const std::optional<Event>& event,
                            const std::string& name, std::uint64_t per_turn) {
  if (!event) machine_lacks("the PMU does not count " + name);
  skip_unless(kInstructionsPerTurn.has_value(), "the counted loop is for x86-64 and arm64");
  const std::size_t largest = largest_group(pmu.machine, *event);
  return on_each_cpu(pmu, [&] { return try_exact_count(pmu, *event, per_turn, largest); });
}

GroupCapacity measure_capacity(const CorePmu& pmu) {
  const Event& event = pmu.any_event();
  GroupCapacity capacity{.event = event.name,
                         .opened = largest_group(pmu.machine, event),
                         .nmi_watchdog = pmu.machine.nmi_watchdog};
  if (std::optional<Counters> group = open_fullest_group(pmu.machine, event, capacity.opened)) {
    for (const Reading& reading : count_loop(pmu.machine, *group, kLongLoop)) {
      capacity.counts.push_back(reading.value);
    }
  }
  return capacity;
}

Judgement try_multiplexing(const CorePmu& pmu) {
  const std::size_t counters = measure_capacity(pmu).counts.size();
  if (counters == 0) return {Result::kSkip, "no counter is free"};
  Counters one = open_all(pmu.machine, {pmu.any_event()});
  const std::uint64_t alone = count_loop(pmu.machine, one, kLongLoop).front().value;
  one.close();
  std::uint64_t loops = 0;
  Counters many = open_all(pmu.machine, std::vector(2 * counters, pmu.any_event()));
  const std::vector<Reading> readings = count_during(many, [&] {
    const auto end = pmu.machine.kernel.now() + std::chrono::milliseconds(400);
    for (; pmu.machine.kernel.now() < end; ++loops) pmu.machine.loop(kLongLoop);
  });
  // By default a turn lasts a tick, but some profilers set it longer.
  constexpr int kLongestTickMs = 10;
  const int turn_ms =
      read_integer(pmu.machine.sysfs, kPmuFolder + "/" + pmu.name + "/perf_event_mux_interval_ms")
          .value_or(0);
  // An event without a turn may still run for a moment, while the others are being disabled.
  const auto had_no_turn = [](const Reading& r) { return r.running <= r.enabled / 100; };
  if (turn_ms > kLongestTickMs && std::ranges::any_of(readings, had_no_turn)) {
    throw Unavailable("the PMU's perf_event_mux_interval_ms is " + std::to_string(turn_ms) +
                      ", too long for every event to get its turn in this check");
  }
  return judge_multiplexing(alone * loops, readings);
}

Judgement try_modes(const CorePmu& pmu) {
  constexpr int kSystemCalls = 2000;
  // None counts a hypervisor, which would be in neither part.
  std::vector<Event> events(3, pmu.any_event());
  events[1].exclude_kernel = events[2].exclude_kernel = false;
  events[1].exclude_user = true;
  const std::string& name = events[0].name;
  const std::string stem = name.substr(0, name.size() - 1);
  events[1].name = stem + "k";
  events[2].name = stem + "uk";
  Counters group = open_all(pmu.machine, events, kThisThread, Opening::kAsGroup);
  const std::vector<Reading> readings = count_during(group, [&] {
    pmu.machine.loop(2 * kShortLoop);
    for (int n = 0; n < kSystemCalls; ++n) pmu.machine.kernel.descriptor_limit();
  });
  if (!ran_throughout(readings.front())) return {Result::kSkip, kCounterTaken};
  return judge_modes({pmu.instructions ? "instructions" : "cycles", readings[0].value,
                      readings[1].value, readings[2].value});
}

// A virtual CPU's clock runs on while its host does other work, so the fastest run is the truest.
Judgement try_cycles(const LiveMachine& machine, const Event& cycles) {
  Counters counter = open_all(machine, {cycles});
  std::vector<Reading> runs(3);
  for (Reading& run : runs) run = count_loop(machine, counter, kLongLoop).front();
  return judge_cycles(kLongLoop, std::ranges::max(runs, {}, gigahertz));
}

Judgement try_repeats(const LiveMachine& machine, const Event& event) {
  Counters counter = open_all(machine, {event});
  std::vector<std::uint64_t> counts(12);
  for (std::uint64_t& count : counts) count = count_loop(machine, counter, kShortLoop)[0].value;
  return judge_repeats(event.name, counts);
}

WORKLOAD_CHECK(hardware_workloads, "hardware-instructions", {},
               "A known loop counts as that long") {
  return on_each_pmu(machine, [](const CorePmu& pmu) {
    return check_exact_count(pmu, pmu.instructions, "instructions",
                             kInstructionsPerTurn.value_or(0));
  });
}

WORKLOAD_CHECK(hardware_workloads, "hardware-branches", {}, "Each turn of a loop is one branch") {
  return on_each_pmu(machine, [](const CorePmu& pmu) {
    return check_exact_count(pmu, pmu.branches, "branches", 1);
  });
}

WORKLOAD_CHECK(hardware_workloads, "hardware-cycles", {}, "Cycles pass at a processor's speed") {
  return on_each_pmu(machine, [](const CorePmu& pmu) {
    if (!pmu.cycles) machine_lacks("the PMU does not count cycles");
    return on_each_cpu(pmu, [&] { return try_cycles(pmu.machine, pmu.cycles.value()); });
  });
}

WORKLOAD_CHECK(hardware_workloads, "hardware-user-kernel", {}, "User plus kernel is the whole") {
  return on_each_pmu(machine, [](const CorePmu& pmu) {
    if (!pmu.user_only) machine_lacks("the PMU cannot tell user code from the kernel's");
    return on_each_cpu(pmu, [&] { return try_modes(pmu); });
  });
}

WORKLOAD_CHECK(hardware_workloads, "hardware-determinism", {}, "The same work counts the same") {
  return on_each_pmu(machine, [](const CorePmu& pmu) {
    if (!pmu.instructions) machine_lacks("the PMU does not count instructions");
    if (!pmu.user_only) machine_lacks("the PMU cannot tell user code from the kernel's");
    return on_each_cpu(pmu, [&] {
      Judgement judgement = try_repeats(pmu.machine, pmu.instructions.value());
      if (judgement.result != Result::kPass || !pmu.branches) return judgement;
      return worst_of({judgement, try_repeats(pmu.machine, *pmu.branches)});
    });
  });
}

WORKLOAD_CHECK(hardware_workloads, "hardware-group-size", {}, "Every counter of a group counts") {
  return on_each_pmu(machine, [](const CorePmu& pmu) {
    return measure(pmu.machine, [&] { return judge_group_capacity(measure_capacity(pmu)); });
  });
}

WORKLOAD_CHECK(hardware_workloads, "hardware-multiplexing", {}, "Events that take turns scale") {
  return on_each_pmu(machine, [](const CorePmu& pmu) {
    return measure(pmu.machine, [&] { return try_multiplexing(pmu); });
  });
}

}  // namespace

}  // namespace perfrig::harness::machine_checks
