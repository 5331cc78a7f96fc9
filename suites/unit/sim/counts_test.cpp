// The clock, and the rule for counts that docs/simulated-kernel.md gives.
#include <fmt/format.h>

#include "suites/unit/sim/modelled.h"

namespace perfrig::harness {
namespace {

TEST(Counts, FollowTheRuleOnEachCpuAndInEachStep) {
  Modelled m("sapphire-rapids");
  const int first = m.open("cycles", 0);
  const int fifth = m.open("cycles", 5);
  const int raw = m.open("cpu/event=0x2a,umask=0x1/", 5);
  const int faults = m.open("page-faults", 5);
  EXPECT_EQ(m.read(first), (Reading{2'000'000'000, Modelled::kSecond, Modelled::kSecond}));
  EXPECT_EQ(m.value(fifth), 2'010'000'000);
  EXPECT_EQ(m.value(faults), 9'060);
  std::uint64_t key = 4;
  for (const unsigned word : {0U, 0U, 0U, 0U, 0x12aU}) key = (key + word) * 251 % 99'991;
  EXPECT_EQ(m.value(raw), 1000 * (10'000 + key + 5 * (20 + key % 97)));
  EXPECT_EQ(m.value(first), 2'000'000'000UL + 2'082'000'000);
}

TEST(Counts, DifferByEventCpuAndStep) {
  Modelled m("sapphire-rapids");
  Modelled::Texts names{"cycles", "instructions", "ref-cycles", "branches", "branch-misses"};
  names.insert(names.end(), {"r12a", "r22a", "LLC-loads", "cpu-clock", "task-clock", "msr/tsc/"});
  std::vector<int> fds;
  for (const std::string& name : names) {
    for (int cpu = 0; cpu < 16; ++cpu) fds.push_back(m.open(name, cpu));
  }
  for (int box = 0; box < 4; ++box) {
    for (const int cpu : {0, 4}) fds.push_back(m.open(fmt::format("cha_{}/event=0x35/", box), cpu));
  }
  std::set<std::uint64_t> counts;
  std::map<int, std::uint64_t> before;
  for (int step = 0; step < 3; ++step) {
    for (const int fd : fds) {
      const std::uint64_t total = m.value(fd);
      counts.insert(total - std::exchange(before[fd], total));
    }
  }
  EXPECT_EQ(counts.size(), 3 * fds.size());
  EXPECT_EQ(m.kernel.steps(), 3);
}

TEST(Counts, ClockStepsOnlyWhenACallWouldFindThatNoTimeHasPassed) {
  Modelled m("zen4");
  perf_event_attr attr = m.attr("cycles");
  attr.disabled = true;
  const int a = m.kernel.open(attr, {.cpu = Cpu{0}}, {});
  const int b = m.kernel.open(attr, {.cpu = Cpu{1}}, {});
  m.kernel.close(m.open("cycles"));
  EXPECT_EQ(m.read(a), Reading{});
  for (const int fd : {a, b}) m.kernel.enable(fd);
  EXPECT_EQ(m.kernel.steps(), 0);
  for (const int fd : {a, b}) m.kernel.disable(fd);
  for (const int fd : {a, b, a}) EXPECT_EQ(m.read(fd).enabled, Modelled::kSecond);
  EXPECT_EQ(m.kernel.steps(), 1);
}

TEST(Counts, ResetClearsTheValuesOfAGroupAndKeepsTheTimes) {
  Modelled m("zen4");
  const int leader = m.open("cycles");
  const int member = m.open("instructions", 0, leader);
  m.kernel.ioctl(member, PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP);
  m.kernel.ioctl(leader, PERF_EVENT_IOC_RESET, 0);
  EXPECT_EQ(m.read(leader), (Reading{0, Modelled::kSecond, Modelled::kSecond}));
  EXPECT_EQ(m.value(member), 2'400'000'000);
  m.kernel.ioctl(leader, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
  EXPECT_EQ(m.value(member), 0);
  EXPECT_EQ(m.kernel.ioctl(leader, PERF_EVENT_IOC_REFRESH, 1), -EINVAL);
  EXPECT_EQ(m.kernel.ioctl(leader, 0x5401, 0), -ENOTTY);
}

TEST(Counts, ComeInEveryReadFormat) {
  Modelled m("zen4", {}, {"cycles=5", "instructions=7"});
  perf_event_attr attr = m.attr("cycles");
  std::vector<int> leaders;
  for (attr.read_format = 0; attr.read_format < 32; ++attr.read_format) {
    leaders.push_back(
        m.kernel.open(attr, {.cpu = Cpu{static_cast<int>(attr.read_format / 2)}}, {}));
    m.open("instructions", static_cast<int>(attr.read_format / 2), leaders.back());
  }
  EXPECT_EQ(m.kernel.open(attr, {.cpu = Cpu{0}}, {}), -EINVAL);
  const auto read = [&](std::size_t format) {
    std::vector<std::uint64_t> words(16);
    words.resize(static_cast<std::size_t>(m.kernel.read(leaders[format], words)) / 8);
    return words;
  };
  using testing::ElementsAre;
  const std::uint64_t second = Modelled::kSecond;
  EXPECT_THAT(read(0), ElementsAre(5));
  EXPECT_THAT(read(6), ElementsAre(5, second, leaders[6]));
  EXPECT_THAT(read(23), ElementsAre(5, second, second, leaders[23], 0));
  EXPECT_THAT(read(8), ElementsAre(2, 5, 7));
  EXPECT_THAT(read(31), ElementsAre(2, second, second, 5, leaders[31], 0, 7, leaders[31] + 1, 0));
}

TEST(Counts, OfUserAndKernelAddUpAndAGuestHasNone) {
  Modelled m("neoverse");
  perf_event_attr guest = m.attr("instructions");
  guest.exclude_host = true;
  const std::array fds{m.open("instructions:u"), m.open("instructions:k"), m.open("instructions"),
                       m.kernel.open(guest, {.cpu = Cpu{0}}, {}), m.open("context-switches:u")};
  EXPECT_EQ(m.value(fds[0]), 1'800'000'000);
  EXPECT_EQ(m.value(fds[1]), 600'000'000);
  EXPECT_EQ(m.value(fds[2]), 2'400'000'000);
  EXPECT_EQ(m.value(fds[3]), 0);
  EXPECT_EQ(m.value(fds[4]), 0);
}

TEST(Counts, OfTopdownAddUpToSlots) {
  for (const Modelled::Texts& rates : {Modelled::Texts{}, {"cycles=1234567"}, {"slots=1001"}}) {
    Modelled m("sapphire-rapids", {}, rates);
    const int slots = m.open("slots", 9);
    std::vector<int> parts;
    for (const char* part : {"retiring", "bad-spec", "fe-bound", "be-bound"}) {
      parts.push_back(m.open(std::string("topdown-") + part, 9, slots));
    }
    std::uint64_t sum = 0;
    for (const int fd : parts) sum += m.value(fd);
    EXPECT_EQ(sum, m.value(slots));
    EXPECT_EQ(sum, rates.empty() ? 6 * 2'018'000'000UL : rates[0][0] == 'c' ? 6 * 1234567UL : 1001);
  }
}

TEST(Rates, OwnRateHoldsUnderEachSpellingAndOnEachKindOfCore) {
  Modelled m("alder-lake", {},
             {"instructions=1", " instructions = 3e9 ", "cpu_atom/event=0x2a/=9007199254740993"});
  const std::array fds{m.open("cpu_core/event=0xc0/", 1), m.open("cpu_atom/instructions/", 5),
                       m.open("cpu_core/config=0x5300c0/", 2), m.open("cpu_atom/event=0x2a/", 5),
                       m.open("cpu_core/event=0xc0,cmask=1/", 1)};
  for (const int fd : {fds[0], fds[1], fds[2]}) EXPECT_EQ(m.value(fd), 3'000'000'000);
  EXPECT_EQ(m.value(fds[3]), 9007199254740993);
  EXPECT_LT(m.value(fds[4]), 200'000'000);
}

TEST(Rates, BadOneIsRefusedWithItsCause) {
  const auto tree = open_snapshot("kvm-guest");
  const auto message = [&](const char* text) {
    return message_of<InputError>([&] { parse_rate(text, *tree); });
  };
  for (const char* text : {"faults", "faults=", "faults=-1", "faults=0.5", "faults=nan",
                           "faults=2e18", "faults=3,000"}) {
    EXPECT_THAT(message(text), testing::HasSubstr("is not EVENT=PER_SECOND")) << text;
  }
  EXPECT_THAT(message("page-fault=1"), testing::HasSubstr("did you mean 'page-faults'"));
  EXPECT_THAT(message("cycles=1"), testing::HasSubstr("no PMU of the machine counts 'cycles'"));
  EXPECT_THAT(message("sched:sched_switch=1"), testing::HasSubstr("does not list the tracepoint"));
}

}  // namespace
}  // namespace perfrig::harness
