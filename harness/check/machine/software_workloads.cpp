// The workloads that need no hardware PMU.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <thread>

#include "harness/check/machine/workloads.h"
#include "harness/compare/probes/ipi_probe.h"
#include "harness/compare/probes/spinner.h"
#include "perfrig/support/error.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness::machine_checks {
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

EventList one_by_one(const std::vector<Event>& events) {
  EventList list;
  for (const Event& event : events) list.add(event);
  return list;
}

std::uint64_t value_of(Counters& counters, std::size_t event) {
  return counters.read().at(event, 0).value_or(Reading{}).value;
}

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
std::chrono::nanoseconds unslewed_now() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

Access probe_access(const LiveMachine& machine) {
  const auto opens = [&](bool user_only, const Target& target) {
    Event event = user_page_faults();
    event.exclude_kernel = user_only;
    try {
      open_all(machine, one_by_one({event}), target);
    } catch (const Unavailable&) {
      return false;
    }
    return true;
  };
  return {machine.kernel.paranoid_level(), opens(true, kThisThread), opens(false, kThisThread),
          opens(false, {.cpus = CpuMap({machine.kernel.current_cpu()})})};
}

Judgement check_access(const LiveMachine& machine) { return judge_access(probe_access(machine)); }

Judgement check_page_faults(const LiveMachine& machine) {
  return with_retries(machine, [&] {
    const FreshPages pages;
    Counters counters = open_all(machine, one_by_one({user_page_faults()}), kThisThread);
    counters.enable();
    pages.touch();
    counters.disable();
    return judge_page_faults(kTouchedPages, value_of(counters, 0));
  });
}

Judgement check_cpu_clocks(const LiveMachine& machine) {
  using std::chrono::nanoseconds;
  const CpuMap online = online_cpus(machine.sysfs);
  const Event clock{
      .name = "cpu-clock", .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK};
  Counters counters = open_all(machine, one_by_one({clock}), {.cpus = online});
  counters.enable();
  nanoseconds window = std::chrono::milliseconds(100);
  return with_retries(machine, [&] {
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

Judgement check_group_read(const LiveMachine& machine) {
  // Their counts are far apart, so that members which change places show.
  const std::vector<Event> events{
      user_page_faults(), user_software_event("major-faults", PERF_COUNT_SW_PAGE_FAULTS_MAJ),
      user_software_event("task-clock", PERF_COUNT_SW_TASK_CLOCK)};
  EventList together;
  together.add_group(events);
  return with_retries(machine, [&] {
    const FreshPages pages;
    Counters outer = open_all(machine, one_by_one(events), kThisThread);
    Counters group = open_all(machine, together, kThisThread);
    Counters inner = open_all(machine, one_by_one(events), kThisThread);
    for (Counters* counters : {&outer, &group, &inner}) counters->enable();
    pages.touch();
    for (Counters* counters : {&inner, &group, &outer}) counters->disable();
    std::vector<NestedCounts> members;
    members.reserve(events.size());
    for (std::size_t n = 0; n < events.size(); ++n) {
      members.push_back(
          {events[n].name, value_of(inner, n), value_of(group, n), value_of(outer, n)});
    }
    return judge_group_read(members);
  });
}

Judgement check_moving_saves_ipis(const LiveMachine& machine) {
  constexpr std::uint64_t kReads = 100;
  IpiProbe probe(machine.interrupts);
  if (!probe.count()) throw Unavailable(machine.interrupts + " has no function call interrupts");
  Pinning pinning(machine.kernel);
  if (pinning.allowed().size() < 2) throw Unavailable("this needs two CPUs to run on");
  const CpuMap home({pinning.allowed().front()});
  const CpuMap other({pinning.allowed().back()});
  Counters counters = open_all(machine, one_by_one({user_page_faults()}), {.cpus = other});
  counters.enable();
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
  return with_retries(machine, [&] {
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

}  // namespace perfrig::harness::machine_checks
