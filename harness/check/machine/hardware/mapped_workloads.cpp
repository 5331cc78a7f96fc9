// The workloads that use an event's mapped pages: sampling, and reading without a system call.
#include <cerrno>

#include "harness/check/machine/hardware/core_pmu.h"
#include "harness/check/machine/hardware/mapped_event.h"
#include "perfrig/events/catalogue.h"

namespace perfrig::harness::machine_checks {

std::vector<Workload> mapped_workloads;

namespace {

// A millisecond or two of the clock, and a few tenths of one of instructions: far longer than any
// skid, and far below the rate at which the kernel throttles by default.
constexpr std::uint64_t kSamplePeriod = 2'000'000;

Judgement try_sampling(const LiveMachine& machine, const Event& event, bool follows_time) {
  constexpr std::uint64_t kPeriods = 40;
  // No whole number of periods, or the last interrupt of each loop could skid into the read that
  // follows, and the kernel would drop its sample.
  constexpr std::uint64_t kTurns = 10'200'000;
  constexpr int kMostLoops = 50;
  std::optional<MappedEvent> sampled;
  try {
    sampled.emplace(machine, event, kSamplePeriod);
  } catch (const Unavailable& refusal) {
    // The kernel's answer for a PMU without an interrupt.
    if (refusal.code() != EOPNOTSUPP) throw;
    machine_lacks("the kernel counts " + event.name + " but refuses to sample it");
  }
  sampled->enable();
  for (int n = 0; n < kMostLoops && sampled->read().value < kPeriods * kSamplePeriod; ++n) {
    machine.loop(kTurns);
  }
  sampled->disable();
  return judge_samples(
      {event.name, kSamplePeriod, sampled->read().value, sampled->records(), follows_time});
}

Judgement try_direct_read(const LiveMachine& machine, const Event& event) {
  constexpr std::uint64_t kTurns = 1'000'000;
  MappedEvent mapped(machine, event);
  mapped.enable();
  machine.loop(kTurns);
  const Reading before = mapped.read();
  const DirectRead direct = mapped.read_directly();
  return judge_direct_read(event.name, before, direct, mapped.read());
}

// Arm's driver gives user access only to an event that asks for it.
Event for_direct_reads(Event event, const CorePmu& pmu) {
  EventCatalogue catalogue(pmu.machine.sysfs);
  for (const Pmu* described : catalogue.pmus(pmu.name)) {
    if (const auto field = catalogue.field(*described, "rdpmc")) field->store(event, 1);
  }
  return event;
}

WORKLOAD_CHECK(mapped_workloads, "software-sampling", {}, "A timer gives a sample each period") {
  const Event clock{.name = "cpu-clock:u",
                    .type = PERF_TYPE_SOFTWARE,
                    .config = PERF_COUNT_SW_CPU_CLOCK,
                    .exclude_kernel = true,
                    .exclude_hv = true};
  return measure(machine, [&] { return try_sampling(machine, clock, true); });
}

WORKLOAD_CHECK(mapped_workloads, "hardware-overflow", {}, "Each overflow gives a sample") {
  return on_each_pmu(machine, [](const CorePmu& pmu) {
    // An emulator's cycles are its host's time.
    return on_each_cpu(
        pmu, [&] { return try_sampling(pmu.machine, pmu.any_event(), !pmu.instructions); });
  });
}

WORKLOAD_CHECK(mapped_workloads, "hardware-rdpmc", {}, "rdpmc agrees with read") {
  return on_each_pmu(machine, [](const CorePmu& pmu) {
    // Between them they take fixed and general counters, which are numbered apart.
    std::vector<Event> events;
    for (const std::optional<Event>& event : {pmu.instructions, pmu.branches, pmu.cycles}) {
      if (event) events.push_back(for_direct_reads(*event, pmu));
    }
    return on_each_cpu(pmu, [&] {
      Judgement judgement = Result::kPass;
      for (auto it = events.begin(); it != events.end() && judgement.result == Result::kPass;
           ++it) {
        judgement = try_direct_read(pmu.machine, *it);
      }
      return judgement;
    });
  });
}

}  // namespace

}  // namespace perfrig::harness::machine_checks
