// What PMUs take, refuse and share out.
#include <cstring>
#include <random>

#include "suites/unit/sim/modelled.h"

namespace perfrig::harness {
namespace {

TEST(Pmus, GroupHasRoomForTheGeneralAndTheFixedCounters) {
  Modelled intel("sapphire-rapids");
  const int leader = intel.open("slots");
  EXPECT_EQ(intel.room_for("branches", leader), 8);
  for (const char* fixed : {"cycles", "instructions", "ref-cycles", "topdown-retiring"}) {
    EXPECT_EQ(intel.room_for(fixed, leader), 1) << fixed;
  }
  EXPECT_EQ(intel.room_for("slots", leader), 0);
  EXPECT_EQ(intel.room_for("msr/tsc/", leader), 100);
  EXPECT_EQ(intel.room_for("cycles", intel.open("cycles")), 8);
  EXPECT_EQ(intel.room_for("ref-cycles", intel.open("ref-cycles")), 0);
  Modelled amd("zen4");
  EXPECT_EQ(amd.room_for("cycles", amd.open("cpu-clock")), 6);
  Modelled arm("neoverse");
  EXPECT_EQ(arm.room_for("cycles", arm.open("cpu-clock")), 7);
}

TEST(Pmus, GroupThatNeedsTheWatchdogsCounterOpensAndNeverRuns) {
  Modelled m("zen4");
  const int leader = m.open("branches");
  ASSERT_EQ(m.room_for("branches", leader), 5);
  EXPECT_EQ(m.read(leader), (Reading{0, Modelled::kSecond, 0}));
  m.kernel.close(leader + 5);
  EXPECT_EQ(m.read(leader).running, Modelled::kSecond);
}

TEST(Pmus, MultiplexedCountScalesBackExactly) {
  Modelled m("zen4");
  std::vector<int> fds(20);
  for (int& fd : fds) fd = m.open("instructions", 3);
  for (const int fd : fds) {
    const Reading reading = m.read(fd);
    EXPECT_EQ(reading.running, Modelled::kSecond / 4);
    EXPECT_EQ(scaled(reading), 2'424'000'000);
  }
}

TEST(Pmus, PinnedGroupKeepsItsCountersOrIsInError) {
  Modelled m("zen4");
  const int flexible = m.open("branches");
  std::vector<int> pinned(6);
  for (int& fd : pinned) fd = m.open("instructions:D");
  EXPECT_EQ(m.read(flexible).running, 0);
  EXPECT_EQ(m.read(pinned[4]).running, Modelled::kSecond);
  std::array<std::uint64_t, 3> words{};
  EXPECT_EQ(m.kernel.read(pinned[5], words), 0);
  m.kernel.close(pinned[0]);
  m.kernel.enable(pinned[5]);
  EXPECT_EQ(m.read(pinned[5]).running, Modelled::kSecond);
}

TEST(Pmus, ExclusiveGroupRunsAlone) {
  Modelled m("neoverse");
  perf_event_attr attr = m.attr("cycles");
  attr.exclusive = true;
  const int alone = m.kernel.open(attr, {.cpu = Cpu{0}}, {});
  const int other = m.open("instructions");
  EXPECT_EQ(m.read(alone).running, Modelled::kSecond / 2);
  EXPECT_EQ(m.read(other).running, Modelled::kSecond / 2);
}

TEST(PmuSchedule, ManyTurnsAtOnceEqualOneAtATime) {
  const SimPmu pmu{.kind = SimPmu::Kind::kCore, .counters = 4, .fixed = {Role::kCycles}};
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    PmuSchedule at_once(pmu, round % 2 == 0);
    const int groups = 1 + round % 13;
    for (int id = 0; id < groups; ++id) {
      Demand demand;
      for (auto left = 1 + random() % 4; left > 0; --left) {
        demand += Demand(pmu, random() % 3 == 0 ? Role::kCycles : Role::kOther);
      }
      at_once.add({0, id}, demand, false);
    }
    PmuSchedule singly = at_once;
    std::unordered_map<int, std::uint64_t> had;
    std::unordered_map<int, std::uint64_t> ignored;
    std::map<int, std::uint64_t> seen;
    for (const std::uint64_t turns : {random() % 40, random() % 40}) {
      at_once.take_turns(turns, had);
      for (std::uint64_t turn = 0; turn < turns; ++turn) {
        for (int id = 0; id < groups; ++id) seen[id] += singly.is_placed({0, id}) ? 1U : 0U;
        singly.take_turns(1, ignored);
      }
    }
    for (int id = 0; id < groups; ++id) EXPECT_EQ(had[id], seen[id]) << round << ' ' << id;
  }
}

TEST(Pmus, TopdownEventNeedsSlotsAsItsLeader) {
  Modelled m("alder-lake");
  EXPECT_EQ(m.open("cpu_core/topdown-retiring/"), -EINVAL);
  EXPECT_EQ(m.open("cpu_core/topdown-retiring/", 0, m.open("cpu_core/cycles/")), -EINVAL);
  EXPECT_GT(m.open("cpu_atom/topdown-retiring/", 4), 0);
  const int slots = m.open("cpu_core/slots/");
  const int member = m.open("cpu_core/topdown-retiring/", 0, slots);
  EXPECT_GT(m.value(member), 0);
  m.kernel.close(slots);
  m.kernel.enable(member);
  std::array<std::uint64_t, 3> words{};
  EXPECT_EQ(m.kernel.read(member, words), 0);
}

TEST(Pmus, HybridEventCountsOnlyOnItsKindOfCore) {
  Modelled m("alder-lake");
  const auto pmu_of = [&](std::uint64_t config, int cpu) {
    const int fd = m.kernel.open({.config = config}, {.cpu = Cpu{cpu}}, {});
    return fd < 0 ? strerrorname_np(-fd) : std::string(m.kernel.describe(fd)->pmu);
  };
  EXPECT_EQ(pmu_of(0, 0), "cpu_core");
  EXPECT_EQ(pmu_of(0, 4), "cpu_atom");
  EXPECT_EQ(pmu_of(10UL << 32, 4), "cpu_atom");
  EXPECT_EQ(pmu_of(10UL << 32, 0), "ENOENT");
  EXPECT_EQ(pmu_of(4UL << 32, 4), "ENOENT");
  const int large = m.kernel.open(m.attr("cpu_core/cycles/"), {.thread = 0}, {});
  EXPECT_EQ(m.kernel.open(m.attr("cpu_atom/cycles/"), {.thread = 0}, large), -EINVAL);
  const int small = m.kernel.open(m.attr("cpu_atom/cycles/"), {.thread = 0}, {});
  EXPECT_EQ(m.read(small), (Reading{0, Modelled::kSecond, 0}));
  m.kernel.set_affinity({{Cpu{6}}});
  EXPECT_EQ(m.read(small).running, Modelled::kSecond);
  EXPECT_EQ(m.read(large), (Reading{2'014'000'000, 2 * Modelled::kSecond, Modelled::kSecond}));
}

TEST(Pmus, UncoreEventCountsForItsPackageFromAnyCpu) {
  Modelled m("sapphire-rapids");
  const char* name = "uncore_imc_0/cas_count_read/";
  const std::array fds{m.open(name, 0), m.open(name, 9), m.open(name, 4), m.open(name, 15)};
  m.kernel.set_affinity({{Cpu{13}}});
  const std::uint64_t before = m.kernel.ipis();
  const std::array values{m.value(fds[0]), m.value(fds[1]), m.value(fds[2]), m.value(fds[3])};
  EXPECT_EQ(m.kernel.ipis() - before, 2);
  EXPECT_EQ(values[0], values[1]);
  EXPECT_EQ(values[2], values[3]);
  EXPECT_NE(values[0], values[2]);
  EXPECT_EQ(m.room_for(name, fds[0]), 3);
  EXPECT_EQ(m.room_for("uncore_imc_1/cas_count_read/", m.open(name)), 0);
  EXPECT_EQ(m.room_for("cycles", m.open(name)), 0);
}

TEST(Pmus, EachL3HasItsOwnCounters) {
  Modelled m("zen4");
  const char* name = "amd_l3/event=4/";
  const std::array fds{m.open(name, 2), m.open(name, 11), m.open(name, 4)};
  const std::uint64_t second_l3 = m.value(fds[0]);
  EXPECT_EQ(m.value(fds[1]), second_l3);
  EXPECT_NE(m.value(fds[2]), second_l3);
}

TEST(Pmus, RefuseWithTheKernelsErrno) {
  Modelled m("sapphire-rapids");
  const auto open = [&](const char* name, auto change, const Site& site = {.cpu = Cpu{0}}) {
    OpenCall call{.attr = m.attr(name), .site = site};
    change(call);
    return m.kernel.open(call);
  };
  const auto as_it_is = [](OpenCall&) {};
  const auto no_guest = [](OpenCall& call) { call.attr.exclude_guest = true; };
  EXPECT_EQ(m.open("stalled-cycles-backend"), -ENOENT);
  EXPECT_EQ(m.open("LLC-prefetches"), -ENOENT);
  EXPECT_EQ(m.open("software/config=12/"), -ENOENT);
  EXPECT_EQ(m.open("power/event=1/"), -EINVAL);
  EXPECT_EQ(open("cycles", [](OpenCall& call) { call.attr.type = 99; }), -ENOENT);
  EXPECT_EQ(open("cycles", [](OpenCall& call) { call.attr.config = 10; }), -EINVAL);
  EXPECT_EQ(open("cycles", [](OpenCall& call) { call.flags = 1 << 8; }), -EINVAL);
  EXPECT_EQ(open("cycles", [](OpenCall& call) { call.attr.sample_period = 1000; }), -EOPNOTSUPP);
  EXPECT_EQ(open("cycles", [](OpenCall& call) { call.attr.precise_ip = 1; }), -EINVAL);
  EXPECT_EQ(open("cycles", as_it_is, {.thread = 77}), -ESRCH);
  EXPECT_EQ(open("cycles", as_it_is, {.cpu = Cpu{16}}), -EINVAL);
  EXPECT_EQ(open("power/energy-pkg/", as_it_is, {.thread = 0}), -EINVAL);
  EXPECT_EQ(open("msr/tsc/", no_guest), -EINVAL);
  EXPECT_EQ(open("uncore_cha_0/event=1/", no_guest), -EINVAL);
  EXPECT_EQ(m.kernel.open_descriptors(), 0);
  EXPECT_EQ(Modelled("kvm-guest").open("cycles"), -ENOENT);
}

TEST(OpenCall, TakesAttributesOfEverySizeThatLinuxDoes) {
  EXPECT_EQ(attr_bytes(0), 64);
  EXPECT_EQ(attr_bytes(63), std::nullopt);
  EXPECT_EQ(attr_bytes(4097), std::nullopt);
  std::array<std::uint64_t, 20> words{4, 0x3c};
  words[16] = 3;
  words[17] = 4;
  OpenCall call;
  EXPECT_TRUE(copy_attr(std::as_bytes(std::span(words)), call));
  EXPECT_EQ(call.code(), (EventCode{4, 0x3c, 0, 0, 3, 4}));
  EXPECT_TRUE(copy_attr(std::as_bytes(std::span(words).first(8)), call));
  EXPECT_EQ(call.code(), (EventCode{4, 0x3c}));
  EXPECT_EQ(malformed(call), 0);
  words[5] = 1UL << 63;
  words[18] = 1;
  EXPECT_FALSE(copy_attr(std::as_bytes(std::span(words)), call));
  EXPECT_EQ(malformed(call), EINVAL);
}

}  // namespace
}  // namespace perfrig::harness
