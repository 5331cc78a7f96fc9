// The library on a real kernel.
#include "suites/support/counting.h"

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "perfrig/counting/counters.h"
#include "perfrig/kernel/affinity_mask.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "suites/support/skips.h"

namespace perfrig::harness {
namespace {

constexpr std::size_t kPages = 20000;

CpuMap own_affinity() {
  CpuMap cpus;
  linux_kernel().get_affinity(cpus);
  return cpus;
}

std::ptrdiff_t entries_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

EventList page_fault_events(std::size_t count) {
  Event event = software_event(PERF_COUNT_SW_PAGE_FAULTS);
  event.exclude_kernel = true;
  return singles(std::vector(count, event));
}

void touch_pages() {
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  // A page at a time, so that no huge page can serve many.
  void* memory = ::mmap(nullptr, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (std::size_t touched = 0; touched < kPages; ++touched) {
    *static_cast<volatile char*>(memory) = 1;
    ::madvise(memory, page, MADV_DONTNEED);
  }
  ::munmap(memory, page);
}

// The count of each event, over all sites, while `kPages` pages are touched.
std::vector<double> faults_counted(const Target& target, const std::string& strategy) {
  Counters counters(page_fault_events(150), target, {.strategy = strategy});
  counters.enable();
  touch_pages();
  counters.disable();
  const Readings& readings = counters.read();
  std::vector<double> totals(counters.events().size());
  for (std::size_t event = 0; event < totals.size(); ++event) {
    for (std::size_t site = 0; site < readings.sites().size(); ++site) {
      totals[event] += static_cast<double>(scaled(*readings.at(event, site)).value_or(0));
    }
  }
  EXPECT_EQ(counters.lost_cpus(), CpuMap());
  return totals;
}

double page_faults_since_boot() {
  const std::string table = read_file("/proc/vmstat", kMebibyte);
  const std::string label = "\npgfault ";
  return std::stod(table.substr(table.find(label) + label.size()));
}

using OnHost = testing::TestWithParam<std::string>;
FOR_EVERY_STRATEGY(OnHost);

TEST_P(OnHost, TaskCountsItsOwnPageFaults) {
  try {
    EXPECT_THAT(faults_counted({.threads = {0}}, GetParam()),
                testing::Each(testing::DoubleNear(kPages, kPages / 100.0)));
  } catch (const Unavailable& error) {
    skip_or_fail(error.what());
  }
}

TEST_P(OnHost, CpuWideCountMissesNoPageFault) {
  SKIP_WITHOUT_CPU_WIDE(1);
  const double before = page_faults_since_boot();
  const std::vector<double> totals = faults_counted({.cpus = own_affinity()}, GetParam());
  // Other processes add their faults.
  const double by_all = page_faults_since_boot() - before;
  EXPECT_THAT(totals,
              testing::Each(testing::AllOf(testing::Ge(kPages), testing::Le(1.01 * by_all))));
}

TEST_P(OnHost, LowDescriptorLimitIsRaisedAndNothingIsLeftBehind) {
  SKIP_WITHOUT_CPU_WIDE(1);
  const CpuMap affinity = own_affinity();
  const std::ptrdiff_t descriptors = entries_in("/proc/self/fd");
  const DescriptorLimit limit = linux_kernel().descriptor_limit();
  linux_kernel().set_descriptor_limit({64, limit.hard});
  Counters counters(page_fault_events(150), {.cpus = affinity.lowest(2)}, {.strategy = GetParam()});
  EXPECT_EQ(counters.status(149).state, EventStatus::State::kOpen);
  EXPECT_EQ(own_affinity(), affinity);
  counters.close();
  EXPECT_EQ(entries_in("/proc/self/fd"), descriptors);
  linux_kernel().set_descriptor_limit(limit);
}

TEST_P(OnHost, WeakGroupWithAPinnedMemberCountsAndAStrongOneDoesNot) {
  SKIP_WITHOUT_CPU_WIDE(1);
  std::vector<Event> events = software_events(3);
  events[1].pinned = true;
  for (const bool weak : {true, false}) {
    const Counters counters(one_group(events, weak), {.cpus = own_affinity()},
                            {.strategy = GetParam()});
    for (std::size_t event = 0; event < events.size(); ++event) {
      EXPECT_EQ(counters.status(event).state == EventStatus::State::kOpen, weak);
    }
  }
}

TEST(OnHostKernel, FilterOnAnEventThatTakesNoneIsRefused) {
  SKIP_WITHOUT_CPU_WIDE(1);
  EventList events = page_fault_events(1);
  events[0].filter = "x == 1";
  EXPECT_THROW(Counters(events, {.cpus = own_affinity()}), InputError);
}

TEST(AffinityMask, HoldsCpusPast1024) {
  const CpuMap cpus = CpuMap::of({0, 63, 64, 1100, 8191});
  const AffinityMask mask({cpus.begin(), cpus.end()});
  EXPECT_EQ(mask.bytes(), 1024);
  EXPECT_EQ(mask.cpus(), cpus);
}

}  // namespace
}  // namespace perfrig::harness
