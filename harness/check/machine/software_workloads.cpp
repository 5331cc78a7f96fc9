// The workloads that need no hardware PMU.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "harness/check/machine/workloads.h"
#include "harness/compare/probes/ipi_probe.h"
#include "harness/compare/probes/spinner.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness::machine_checks {

std::vector<Workload> software_workloads;

namespace {

constexpr std::size_t kTouchedPages = 2000;

Event user_software_event(const char* name, std::uint64_t config) {
  return {.name = name,
          .type = PERF_TYPE_SOFTWARE,
          .config = config,
          .exclude_kernel = true,
          .exclude_hv = true};
}

Event user_page_faults() { return user_software_event("page-faults", PERF_COUNT_SW_PAGE_FAULTS); }

// Memory that nothing has touched, in small pages.
class FreshPages {
 public:
  FreshPages()
      : start_(
            ::mmap(nullptr, bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (start_ == MAP_FAILED) throw Unavailable(with_errno("cannot map pages to touch", errno));
    ::madvise(start_, bytes(), MADV_NOHUGEPAGE);
  }
  FreshPages(const FreshPages&) = delete;
  FreshPages& operator=(const FreshPages&) = delete;
  ~FreshPages() { ::munmap(start_, bytes()); }

  // A sanitizer's shadow memory would add faults of its own.
  __attribute__((no_sanitize("address", "thread"))) void touch() const {
    for (std::size_t n = 0; n < kTouchedPages; ++n)
      static_cast<volatile char*>(start_)[n * page_] = 1;
  }

 private:
  std::size_t bytes() const { return kTouchedPages * page_; }

  std::size_t page_ = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  void* start_;
};

// Like the kernel's clock for events, this one is not slewed by NTP.
std::chrono::nanoseconds unslewed_now() { return time_on(CLOCK_MONOTONIC_RAW); }

constexpr Workload::Need kInterruptCounts{
    "/proc/interrupts", [](const LiveMachine& machine) {
      skip_unless(IpiProbe(machine.interrupts).count().has_value(),
                  machine.interrupts + " has no function call interrupts");
    }};
constexpr Workload::Need kTwoCpus{"two CPUs", [](const LiveMachine& machine) {
                                    skip_unless(allowed_cpus(machine.kernel).size() >= 2,
                                                "this needs two CPUs to run on");
                                  }};

WORKLOAD_CHECK(software_workloads, "perf-event-paranoid", {}, "This user can count everything") {
  return judge_access(probe_access(machine));
}

WORKLOAD_CHECK(software_workloads, "page-faults", {}, "Each touched page is one fault") {
  return measure(machine, [&] {
    const FreshPages pages;
    Counters faults = open_all(machine, {user_page_faults()});
    const auto counts = count_during(faults, [&] { pages.touch(); });
    return judge_page_faults(kTouchedPages, counts.front().value);
  });
}

WORKLOAD_CHECK(software_workloads, "cpu-clock", {}, "Each CPU's clock follows wall time") {
  using std::chrono::nanoseconds;
  const CpuMap online = online_cpus(machine.sysfs);
  const Event clock{
      .name = "cpu-clock", .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK};
  nanoseconds window = std::chrono::milliseconds(100);
  return measure(machine, [&] {
    Counters counters = open_all(machine, {clock}, {.cpus = online});
    counters.enable();
    const nanoseconds earliest = unslewed_now();
    const Readings before = counters.read();
    const nanoseconds start = unslewed_now();
    std::this_thread::sleep_for(window);
    const nanoseconds end = unslewed_now();
    const Readings& after = counters.read();
    const nanoseconds latest = unslewed_now();
    // Should there be another attempt, its window is long beside the time that the reads take.
    window = std::clamp<nanoseconds>(20 * (start - earliest + latest - end), window,
                                     std::chrono::seconds(1));
    std::vector<ClockSample> clocks;
    for (std::size_t site = 0; site < after.sites().size(); ++site) {
      const std::uint64_t counted = after.at(0, site).value_or(Reading{}).value -
                                    before.at(0, site).value_or(Reading{}).value;
      clocks.push_back({*after.sites()[site].cpu, nanoseconds(static_cast<std::int64_t>(counted))});
    }
    return judge_cpu_clocks(clocks, end - start, latest - earliest);
  });
}

WORKLOAD_CHECK(software_workloads, "group-read", {}, "A group's read agrees with single reads") {
  // Their counts are far apart, so that members which change places show.
  const std::vector<Event> events{
      user_page_faults(), user_software_event("major-faults", PERF_COUNT_SW_PAGE_FAULTS_MAJ),
      user_software_event("task-clock", PERF_COUNT_SW_TASK_CLOCK)};
  return measure(machine, [&] {
    const FreshPages pages;
    Counters outer = open_all(machine, events);
    Counters group = open_all(machine, events, kThisThread, Opening::kAsGroup);
    Counters inner = open_all(machine, events);
    for (Counters* counters : {&outer, &group, &inner}) counters->enable();
    pages.touch();
    for (Counters* counters : {&inner, &group, &outer}) counters->disable();
    std::vector<NestedCounts> members;
    members.reserve(events.size());
    for (std::size_t n = 0; n < events.size(); ++n) {
      const auto value = [n](Counters& it) { return it.read().at(n, 0).value_or(Reading{}).value; };
      members.push_back({events[n].name, value(inner), value(group), value(outer)});
    }
    return judge_group_read(members);
  });
}

WORKLOAD_CHECK(software_workloads, "moving-saves-ipis", {kInterruptCounts, kTwoCpus},
               "Reading a counter from its own CPU takes no IPI") {
  constexpr std::uint64_t kReads = 100;
  IpiProbe probe(machine.interrupts);
  Pinning pinning(machine.kernel);
  const CpuMap home({pinning.allowed().front()});
  const CpuMap other({pinning.allowed().back()});
  Counters counters = open_all(machine, {user_page_faults()}, {.cpus = other});
  // An idle CPU may poll for calls, and then gets no interrupt.
  const Spinner busy(other, std::chrono::seconds(10));
  const auto ipis_during = [&](const auto& action) {
    const std::uint64_t before = probe.count().value_or(0);
    action();
    return probe.count().value_or(before) - before;
  };
  const auto read_often = [&] {
    for (std::uint64_t n = 0; n < kReads; ++n) counters.read();
  };
  return measure(machine, [&] {
    counters.enable();
    IpiCounts counts{.reads = kReads};
    pinning.move_to(home);
    counts.from_afar = ipis_during(read_often);
    pinning.move_to(other);
    const std::chrono::nanoseconds start = unslewed_now();
    counts.after_moving = ipis_during(read_often);
    const std::chrono::nanoseconds took = unslewed_now() - start;
    counts.idle = ipis_during([&] { std::this_thread::sleep_for(took); });
    return judge_ipis(counts);
  });
}

}  // namespace

Access probe_access(const LiveMachine& machine) {
  const auto opens = [&](bool user_only, const Target& target) {
    Event event = user_page_faults();
    event.exclude_kernel = user_only;
    try {
      return kernel_opens(machine, {event}, target);
    } catch (const Unavailable&) {
      return false;
    }
  };
  return {machine.kernel.paranoid_level(), opens(true, kThisThread), opens(false, kThisThread),
          opens(false, {.cpus = CpuMap({machine.kernel.current_cpu()})})};
}

}  // namespace perfrig::harness::machine_checks
