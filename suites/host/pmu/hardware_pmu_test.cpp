// What only a PMU with a few counters shows: groups that do not fit, and multiplexing.
#include <algorithm>
#include <cstdlib>

#include "perfrig/counting/counters.h"
#include "perfrig/counting/strategy.h"
#include "perfrig/support/descriptor.h"
#include "suites/support/figures.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

const Event kCycles{
    .name = "cycles", .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES};

EventList ten_cycles(bool weak) {
  EventList events;
  events.add_group(std::vector(10, kCycles), weak);
  return events;
}

class HardwarePmu : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_CPU_WIDE(1);
    linux_kernel().get_affinity(allowed_);
    // The last, so that its number is not its index.
    cpu_ = allowed_.back();
    EventList one;
    one.add(kCycles);
    if (open(one).status(0).state != EventStatus::State::kOpen) {
      GTEST_SKIP() << "this machine has no hardware PMU";
    }
  }

  Counters open(EventList events) const {
    return {std::move(events), {.cpus = CpuMap({cpu_})}, {.strategy = GetParam()}};
  }

  // Asked of the kernel itself, so that a fault of the library cannot turn a test into a skip.
  bool has_room_for_ten() const {
    const perf_event_attr attr{.type = kCycles.type, .size = sizeof attr, .config = kCycles.config};
    std::vector<Descriptor> group;
    while (group.size() < 10) {
      const auto leader = group.empty() ? std::nullopt : std::optional(group.front().get());
      if (!group.emplace_back(linux_kernel().open(attr, {.cpu = cpu_}, leader))) return false;
    }
    return true;
  }

  // Keeps the CPU busy for many turns of the multiplexer.
  Readings count_a_busy_loop(Counters& counters, std::chrono::milliseconds time) const {
    Kernel& kernel = linux_kernel();
    kernel.set_affinity({&cpu_, 1});
    counters.enable();
    for (const auto end = kernel.now() + time; kernel.now() < end;) {
    }
    counters.disable();
    kernel.set_affinity({allowed_.begin(), allowed_.end()});
    return counters.read();
  }

 private:
  CpuMap allowed_;
  Cpu cpu_{};
};

TEST_P(HardwarePmu, WeakGroupThatDoesNotFitSplitsAndCounts) {
  if (has_room_for_ten()) GTEST_SKIP() << "this PMU has room for ten cycles events";
  Counters counters = open(ten_cycles(true));
  const Readings readings = count_a_busy_loop(counters, std::chrono::milliseconds(500));
  for (std::size_t event = 0; event < 10; ++event) {
    EXPECT_EQ(counters.status(event).reason, "");
    EXPECT_GT(readings.at(event, 0).value_or(Reading{}).value, 1'000'000U) << event;
  }
}

TEST_P(HardwarePmu, StrongGroupThatDoesNotFitIsRefusedWithAdvice) {
  if (has_room_for_ten()) GTEST_SKIP() << "this PMU has room for ten cycles events";
  const Counters counters = open(ten_cycles(false));
  for (std::size_t event = 0; event < 10; ++event) {
    EXPECT_NE(counters.status(event).state, EventStatus::State::kOpen);
    EXPECT_THAT(counters.status(event).reason,
                testing::AllOf(testing::HasSubstr("refused cycles"), testing::HasSubstr(":W")));
  }
}

TEST_P(HardwarePmu, FourteenMultiplexedCountersScaleToWithinATenth) {
  if (has_room_for_ten()) GTEST_SKIP() << "this PMU has room for ten cycles events";
  EventList events;
  for (int i = 0; i < 14; ++i) events.add(kCycles);
  Counters counters = open(events);
  const Readings readings = count_a_busy_loop(counters, std::chrono::seconds(3));
  std::vector<double> estimates;
  for (std::size_t event = 0; event < events.size(); ++event) {
    const Reading reading = readings.at(event, 0).value();
    EXPECT_LT(reading.running, reading.enabled * 9 / 10) << event << " was not multiplexed";
    estimates.push_back(static_cast<double>(scaled(reading).value()));
  }
  const auto [least, most] = std::ranges::minmax(estimates);
  const char* source = std::getenv("PERFRIG_PORT") != nullptr ? "guest" : "host";
  publish_figure(std::string("largest estimate over smallest, ") + source, most / least);
  EXPECT_LT(most / least, 1.1);
}

INSTANTIATE_TEST_SUITE_P(Strategies, HardwarePmu, testing::ValuesIn(strategy_names()),
                         [](const auto& tested) { return tested.param; });

}  // namespace
}  // namespace perfrig::harness
