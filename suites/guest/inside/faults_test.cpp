// For a guest of eight CPUs.
#include <sys/resource.h>

#include <filesystem>
#include <thread>

#include "perfrig/support/error.h"
#include "suites/guest/inside/inside.h"

namespace perfrig::harness {
namespace {

using testing::HasSubstr;

const CpuMap kEight = CpuMap::first(8);

std::ptrdiff_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

class Fault : public EveryStrategy {
 protected:
  void SetUp() override {
    EveryStrategy::SetUp();
    descriptors_ = open_descriptors();
    ::getrlimit(RLIMIT_NOFILE, &limit_);
  }

  // Whatever the fault, nothing leaks and the caller is not left pinned.
  void TearDown() override {
    ::setrlimit(RLIMIT_NOFILE, &limit_);
    EXPECT_EQ(open_descriptors(), descriptors_);
    EXPECT_GE(own_affinity().size(), 7U);
    linux_kernel().set_affinity({kEight.begin(), kEight.end()});
  }

  // The message of the refusal, or "counted" if a thread's page faults were.
  std::string count_faults(const Target& target, bool user_only) const {
    EventList events;
    events.add({.name = "page-faults",
                .type = PERF_TYPE_SOFTWARE,
                .config = PERF_COUNT_SW_PAGE_FAULTS,
                .exclude_kernel = user_only});
    try {
      Counters counters(events, target, {.strategy = GetParam()});
      counters.enable();
      // Past the allocator's largest threshold for mapping fresh pages.
      const std::vector<char> touched(33 << 20, 1);
      const Readings& readings = counters.read();
      std::uint64_t faults = 0;
      for (std::size_t site = 0; site < readings.sites().size(); ++site) {
        faults += readings.at(0, site).value().value;
      }
      return faults >= 16 ? "counted" : "too few faults";
    } catch (const Unavailable& error) {
      return error.what();
    }
  }

 private:
  std::ptrdiff_t descriptors_ = 0;
  rlimit limit_{};
};

TEST_P(Fault, NoneGivesExactCounts) {
  Counters counters = open(known_calls(), kEight);
  expect_exact_counts(counters, kEight);
  EXPECT_EQ(counters.lost_cpus(), CpuMap());
}

TEST_P(Fault, CpuOfflineAtTheStartIsNamedAndTheOthersCount) {
  const Setting offline = unplug(3);
  Counters counters = open(known_calls(), kEight);
  expect_exact_counts(counters, CpuMap::parse("0-2,4-7"));
  EXPECT_EQ(counters.lost_cpus(), CpuMap::of({3}));
}

TEST_P(Fault, CpuThatGoesOfflineAndReturnsIsNamedAndKeepsWhatItHad) {
  for (const std::size_t grouped : {0U, 3U}) {
    Counters counters = open(known_calls(29, grouped), kEight);
    counters.enable();
    make_calls(kEight);
    expect_calls(counters.read(), [](int) { return 1; });
    EXPECT_EQ(counters.lost_cpus(), CpuMap());
    {
      const Setting offline = unplug(5);
      expect_calls(counters.read(), [](int) { return 1; });
    }
    make_calls(kEight);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    counters.disable();
    expect_calls(counters.read(), [](int cpu) { return cpu == 5 ? 1 : 2; });
    EXPECT_EQ(counters.lost_cpus(), CpuMap::of({5}));
  }
}

TEST_P(Fault, CpusetThatForbidsHalfTheCpusStillCountsAll) {
  const Setting cpuset = enter_cpuset("1,3,4,6");
  Counters counters = open(known_calls(), kEight);
  expect_exact_counts(counters, kEight);
  EXPECT_EQ(own_affinity(), CpuMap::of({1, 3, 4, 6}));
  // The kernel remembers the last mask asked for, and would keep to it outside the cpuset too.
  linux_kernel().set_affinity({kEight.begin(), kEight.end()});
}

TEST_P(Fault, LowDescriptorLimitIsRaisedOrTheNumberNeededIsNamed) {
  const Setting allowed = paranoid(-1);
  const EventList events = known_calls();
  // The listing holds one of them itself.
  const auto needed = static_cast<rlim_t>(open_descriptors()) - 1 + 8 * events.size();
  const auto limit_to = [](rlim_t soft, rlim_t hard) {
    const rlimit limit{soft, hard};
    ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &limit), 0);
  };
  const OrdinaryUser user;
  limit_to(64, needed);
  {
    Counters counters = open(events, kEight);
    expect_exact_counts(counters, kEight);
  }
  limit_to(64, 100);
  EXPECT_THAT(message_of<Unavailable>([&] { open(events, kEight); }),
              HasSubstr("need " + std::to_string(needed) + " file descriptors"));
}

TEST_P(Fault, EachParanoidLevelCountsOrIsNamed) {
  for (const int level : {-1, 0, 1, 2, 3}) {
    const Setting setting = paranoid(level);
    const OrdinaryUser user;
    const auto up_to = [&](int highest) {
      return HasSubstr(level <= highest ? "counted"
                                        : "perf_event_paranoid is " + std::to_string(level));
    };
    EXPECT_THAT(count_faults({.cpus = kEight}, false), up_to(0));
    EXPECT_THAT(count_faults({.threads = {0}}, false), up_to(1));
    EXPECT_THAT(count_faults({.threads = {0}}, true), up_to(2));
  }
}

TEST_P(Fault, GroupPastTheLargestReadStillCounts) {
  Counters counters = open(known_calls(0, 1023), CpuMap::of({6}));
  expect_exact_counts(counters, CpuMap::of({6}));
}

FOR_EVERY_STRATEGY(Fault);

}  // namespace
}  // namespace perfrig::harness
