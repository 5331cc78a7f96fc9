#include "suites/support/pmu_double.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness::machine_checks {
namespace {

constexpr std::uint32_t kLittleCoreType = 8;
constexpr std::uint32_t kFirstUncoreType = 20;
constexpr std::array kUncoreNames{"power", "uncore_imc_0", "uncore_imc_1", "uncore_upi_0",
                                  "cstate_pkg"};
constexpr std::uint64_t kCyclesInANanosecond = 3;
// As Linux does, it starts a counter of this width below zero.
constexpr std::uint16_t kCounterWidth = 48;
constexpr std::uint64_t kCounterStart = std::uint64_t{1} << 40;

std::size_t bytes_of_page() { return static_cast<std::size_t>(::sysconf(_SC_PAGESIZE)); }

perf_event_mmap_page& header_in(std::span<std::byte> pages) {
  return *reinterpret_cast<perf_event_mmap_page*>(pages.data());
}

void append_record(std::span<std::byte> pages, std::uint32_t type) {
  const perf_event_header record{.type = type, .size = sizeof(perf_event_header)};
  const std::size_t at = bytes_of_page() + header_in(pages).data_head;
  if (at + sizeof record > pages.size()) return;
  std::memcpy(&pages[at], &record, sizeof record);
  header_in(pages).data_head += sizeof record;
}

MemorySysfs sysfs_with(const PmuQuirks& quirks) {
  MemorySysfs sysfs{{kCpuFolder + "/online", CpuMap::first(quirks.cpus).to_string()}};
  const auto add = [&](const std::string& path, const std::string& text) {
    sysfs.set(kPmuFolder + "/" + path, text);
  };
  const std::string last = std::to_string(quirks.cpus - 1);
  if (quirks.hybrid) {
    add("cpu_core/type", "4");
    add("cpu_core/cpus", CpuMap::first(quirks.cpus - 1).to_string());
    add("cpu_atom/type", std::to_string(kLittleCoreType));
    add("cpu_atom/cpus", last);
    for (const std::string pmu : {"cpu_core", "cpu_atom"}) {
      add(pmu + "/format/event", "config:0-15");
      add(pmu + "/events/cpu_cycles", "event=0");
      add(pmu + "/events/inst_retired", "event=1");
      add(pmu + "/events/br_retired", "event=4");
    }
  } else if (quirks.counters > 0) {
    add("cpu/type", "4");
    if (quirks.rdpmc_on_request) add("cpu/format/rdpmc", "config1:1");
  }
  for (std::size_t n = 0; quirks.has_uncore && n < kUncoreNames.size(); ++n) {
    const std::string name = kUncoreNames.at(n);
    add(name + "/type", std::to_string(kFirstUncoreType + n));
    add(name + "/cpumask", "0," + last);
    add(name + "/format/event", "config:0-7");
    add(name + "/events/" +
            (name == "power"        ? "energy-pkg"
             : name == "cstate_pkg" ? "c6-residency"
                                    : "clockticks"),
        "event=0x2");
  }
  return sysfs;
}

}  // namespace

class PmuDouble::Pages final : public EventPages {
 public:
  Pages(PmuDouble& kernel, int fd, std::size_t ring_pages)
      : kernel_(kernel), bytes_((1 + ring_pages) * bytes_of_page()) {
    const std::scoped_lock lock(kernel.mutex_);
    event_ = &kernel.events_.at(fd);
    event_->pages = bytes_;
    const PmuQuirks& quirks = kernel.quirks_;
    perf_event_mmap_page& header = header_in(bytes_);
    header.cap_user_rdpmc =
        quirks.offers_rdpmc && (!quirks.rdpmc_on_request || event_->attr.config1 == 2);
    header.index = header.cap_user_rdpmc ? 1 : 0;
    header.pmc_width = kernel.faults.wrong_width.value_or(kCounterWidth);
    header.offset = kCounterStart;
  }
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() override { event_->pages = {}; }

  std::span<const std::byte> bytes() const override { return bytes_; }
  std::optional<std::uint64_t> read_counter(std::uint32_t counter) const override {
    if (kernel_.faults.rdpmc_traps || counter != event_->counter) return std::nullopt;
    return (event_->reading.value - kCounterStart) % (std::uint64_t{1} << kCounterWidth);
  }

 private:
  PmuDouble& kernel_;
  std::vector<std::byte> bytes_;
  OpenEvent* event_ = nullptr;
};

PmuDouble::PmuDouble(PmuQuirks quirks) : sysfs(sysfs_with(quirks)), quirks_(std::move(quirks)) {
  if (quirks_.cpuset.empty()) quirks_.cpuset = CpuMap::first(quirks_.cpus);
  live.loop = [this](std::uint64_t turns) { run_loop(turns); };
  live.map = [this](int fd, std::size_t pages) {
    return std::make_unique<Pages>(*this, fd, pages);
  };
  live.nmi_watchdog = quirks_.nmi_watchdog;
}

PmuDouble::Thread& PmuDouble::caller() {
  return threads_.try_emplace(std::this_thread::get_id(), Thread{quirks_.cpuset}).first->second;
}

std::size_t PmuDouble::counters_of(Cpu cpu) const {
  return quirks_.counters -
         (quirks_.hybrid && std::cmp_equal(number(cpu), quirks_.cpus - 1) ? 1 : 0);
}

int PmuDouble::refusal(const perf_event_attr& attr, const Site& site) const {
  if (quirks_.paranoid > (site.cpu ? 0 : attr.exclude_kernel ? 2 : 1)) return EACCES;
  if (attr.type >= kFirstUncoreType) return site.cpu ? 0 : EINVAL;
  if (attr.type == PERF_TYPE_SOFTWARE) return attr.config == PERF_COUNT_SW_CPU_CLOCK ? 0 : ENOENT;
  const auto event = static_cast<std::uint32_t>(attr.config);
  if (quirks_.counters == 0 || (event == PERF_COUNT_HW_INSTRUCTIONS && !quirks_.has_instructions) ||
      (event == PERF_COUNT_HW_BRANCH_INSTRUCTIONS && !quirks_.has_branches)) {
    return ENOENT;
  }
  if (!quirks_.has_extended_types && attr.config != event) return ENOENT;
  if (!quirks_.has_mode_filter && (attr.exclude_kernel || attr.exclude_user)) return EINVAL;
  if (quirks_.needs_exclude_guest && !attr.exclude_guest) return EOPNOTSUPP;
  return attr.sample_period != 0 && !quirks_.has_interrupt ? EOPNOTSUPP : 0;
}

std::vector<PmuDouble::OpenEvent*> PmuDouble::group_of(int leader) {
  std::vector<OpenEvent*> group;
  for (auto& [fd, event] : events_) {
    if (event.leader == leader) group.push_back(&event);
  }
  return group;
}

int PmuDouble::open(const perf_event_attr& attr, const Site& site, std::optional<int> leader) {
  const std::scoped_lock lock(mutex_);
  if (const int code = refusal(attr, site)) return -code;
  if (leader && group_of(*leader).size() >= counters_of(caller().affinity.front())) return -EINVAL;
  const int fd = ++last_descriptor_;
  events_[fd] = {attr, site, std::this_thread::get_id(), leader.value_or(fd), !attr.disabled};
  return fd;
}

int PmuDouble::switch_to(int fd, bool on) {
  const std::scoped_lock lock(mutex_);
  enter_kernel();
  events_.at(fd).on = on;
  return 0;
}

int PmuDouble::get_id(int fd, std::uint64_t& id) {
  id = static_cast<std::uint64_t>(fd);
  return 0;
}

long PmuDouble::read(int fd, std::span<std::uint64_t> buffer) {
  const std::scoped_lock lock(mutex_);
  enter_kernel();
  const OpenEvent& asked = events_.at(fd);
  std::vector<std::uint64_t> words{asked.reading.value, asked.reading.enabled,
                                   asked.reading.running};
  if ((asked.attr.read_format & PERF_FORMAT_GROUP) != 0) {
    words[0] = group_of(fd).size();
    for (const auto& [id, event] : events_) {
      if (event.leader != fd) continue;
      words.push_back(event.reading.value);
      if ((asked.attr.read_format & PERF_FORMAT_ID) != 0) {
        words.push_back(static_cast<std::uint64_t>(id));
      }
    }
  }
  std::ranges::copy(words, buffer.begin());
  return std::ssize(words) * 8;
}

int PmuDouble::close(int fd) {
  const std::scoped_lock lock(mutex_);
  return events_.erase(fd) == 1 ? 0 : -EBADF;
}

int PmuDouble::get_affinity(CpuMap& cpus) {
  const std::scoped_lock lock(mutex_);
  cpus = caller().affinity;
  return 0;
}

int PmuDouble::set_affinity(std::span<const Cpu> cpus) {
  const std::scoped_lock lock(mutex_);
  const CpuMap allowed = intersect(CpuMap(std::vector(cpus.begin(), cpus.end())), quirks_.cpuset);
  if (allowed.empty()) return -EINVAL;
  caller().affinity = allowed;
  return 0;
}

DescriptorLimit PmuDouble::descriptor_limit() {
  const std::scoped_lock lock(mutex_);
  enter_kernel();
  return {1 << 20, 1 << 20};
}

Cpu PmuDouble::current_cpu() {
  const std::scoped_lock lock(mutex_);
  return caller().affinity.front();
}

std::chrono::nanoseconds PmuDouble::now() {
  const std::scoped_lock lock(mutex_);
  return std::chrono::nanoseconds(caller().nanoseconds);
}

void PmuDouble::enter_kernel() {
  run({.instructions = 400, .branches = 80, .cycles = 300});
  run({.instructions = 900, .branches = 150, .cycles = 1500, .in_kernel = true});
}

void PmuDouble::run_loop(std::uint64_t turns) {
  constexpr std::uint64_t kSlice = 1'000'000;
  const std::scoped_lock lock(mutex_);
  for (std::uint64_t done = 0; done < turns; done += kSlice) {
    const std::uint64_t part = std::min(kSlice, turns - done);
    // Each interrupt adds one to the user code's counts. Now and then there is a burst of them.
    const std::uint64_t slice = ++caller().slices;
    const std::uint64_t interrupts = slice % 7 == 0 ? 5000 : slice % 3;
    run({2 * part + interrupts, part + interrupts, 3 * part});
    run({100 * interrupts, 20 * interrupts, 30 * interrupts, true});
  }
}

void PmuDouble::run(const Work& work) {
  Thread& thread = caller();
  const Cpu cpu = thread.affinity.front();
  const std::uint64_t time = work.cycles / kCyclesInANanosecond;
  thread.nanoseconds += time;
  std::vector<int> leaders;
  for (const auto& [fd, event] : events_) {
    if (event.leader == fd && event.on && event.owner == std::this_thread::get_id()) {
      leaders.push_back(fd);
    }
  }
  if (leaders.empty()) return;
  const std::uint64_t turn = faults.never_rotates ? 0 : thread.slices % leaders.size();
  std::ranges::rotate(leaders, leaders.begin() + static_cast<long>(turn));
  const std::size_t free = counters_of(cpu) - quirks_.held_counters;
  const bool on_little_core = counters_of(cpu) < quirks_.counters;
  std::size_t taken = 0;
  for (const int leader : leaders) {
    const std::vector<OpenEvent*> group = group_of(leader);
    const perf_event_attr& attr = group.front()->attr;
    const bool competes = attr.type != PERF_TYPE_SOFTWARE && attr.type < kFirstUncoreType;
    const bool for_little_core =
        attr.type == kLittleCoreType || attr.config >> 32 == kLittleCoreType;
    const bool runs =
        !competes || (taken + group.size() <= free && on_little_core == for_little_core);
    for (OpenEvent* event : group) {
      event->reading.enabled += time;
      if (runs || faults.hides_multiplexing) event->reading.running += time;
      if (!runs || (quirks_.throttled_after && event->overflows >= *quirks_.throttled_after))
        continue;
      if (competes) event->counter = taken++;
      event->reading.value += amount_of(*event, work);
      overflow(*event);
    }
  }
}

std::uint64_t PmuDouble::amount_of(const OpenEvent& event, const Work& work) {
  const perf_event_attr& attr = event.attr;
  if (attr.type == PERF_TYPE_SOFTWARE) return work.cycles / kCyclesInANanosecond;
  if (attr.type >= kFirstUncoreType) {
    const char* pmu = kUncoreNames.at(attr.type - kFirstUncoreType);
    return faults.stands_still && faults.stands_still(pmu, event.site.cpu.value()) ? 0
                                                                                   : work.cycles;
  }
  const bool excluded = work.in_kernel ? attr.exclude_kernel : attr.exclude_user;
  if ((excluded && !faults.ignores_mode_filter) || (work.in_kernel && faults.counts_no_kernel)) {
    return 0;
  }
  const auto kind = static_cast<std::uint32_t>(attr.config);
  const std::uint64_t amount = kind == PERF_COUNT_HW_INSTRUCTIONS ? work.instructions
                               : kind == PERF_COUNT_HW_CPU_CYCLES ? work.cycles
                                                                  : work.branches;
  if (!faults.count) return amount;
  return faults.count({caller().affinity.front(), event.counter, kind}, amount);
}

void PmuDouble::overflow(OpenEvent& event) const {
  const std::uint64_t period = event.attr.sample_period;
  if (period == 0 || event.pages.empty()) return;
  for (; event.overflows < event.reading.value / period; ++event.overflows) {
    // Now and then an interrupt skids into the kernel, which drops its sample.
    int samples = event.overflows % 30 == 29 ? 0 : 1;
    if (faults.samples) samples = faults.samples(event.overflows);
    for (; samples > 0; --samples) append_record(event.pages, PERF_RECORD_SAMPLE);
    if (event.overflows + 1 == quirks_.throttled_after)
      append_record(event.pages, PERF_RECORD_THROTTLE);
  }
}

}  // namespace perfrig::harness::machine_checks
