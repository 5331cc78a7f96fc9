#include "suites/unit/sim/modelled.h"

namespace perfrig::harness {
namespace {

TEST(SimFaults, RefusedOpenHitsOnlyItsEventAndCpu) {
  Modelled m("alder-lake",
             {"refuse:cycles@5=ebusy", "refuse:cpu_core/event=0x2a/", "refuse:all@7=EIO"});
  EXPECT_EQ(m.open("cpu_atom/event=0x3c/", 5), -EBUSY);
  EXPECT_GT(m.open("cpu_atom/event=0x3c/", 4), 0);
  EXPECT_GT(m.open("cpu_atom/event=0x2a/", 5), 0);
  EXPECT_EQ(m.open("cpu_core/event=0x2a/", 1), -ENOENT);
  EXPECT_EQ(m.open("page-faults", 7), -EIO);
}

TEST(SimFaults, PinnedEventInErrorReadsNothing) {
  Modelled m("zen4", {"pinned-error:cycles@1"});
  std::array<std::uint64_t, 3> words{};
  const int fd = m.open("cycles:D", 1);
  m.kernel.enable(fd);
  EXPECT_EQ(m.kernel.read(fd, words), 0);
  EXPECT_GT(m.value(m.open("cycles", 1)), 0);
  EXPECT_GT(m.value(m.open("cycles:D", 2)), 0);
}

TEST(SimFaults, OfflineCpuFreezesItsEventsHalfwayThroughTheStep) {
  Modelled m("sapphire-rapids", {"offline:4@2"}, {"cycles=1000"});
  const int lost = m.open("cycles", 4);
  const int uncore = m.open("power/energy-pkg/", 4);
  m.kernel.set_affinity({{Cpu{4}}});
  const int kept = m.open("cycles", 5);
  for (const unsigned expected : {1000U, 2000U, 3000U}) EXPECT_EQ(m.value(kept), expected);
  EXPECT_EQ(m.read(lost), (Reading{1500, Modelled::kSecond * 3 / 2, Modelled::kSecond * 3 / 2}));
  EXPECT_EQ(m.read(uncore).running, 3 * Modelled::kSecond);
  EXPECT_EQ(m.open("cycles", 4), -ENODEV);
  EXPECT_EQ(m.kernel.current_cpu(), Cpu{0});
}

TEST(SimFaults, DescriptorLimitCanBeRaisedToTheHardOne) {
  Modelled m("kvm-guest", {"descriptors:5:7"});
  const int leader = m.open("faults");
  EXPECT_EQ(m.room_for("faults", leader), 1);
  EXPECT_EQ(m.open("faults"), -EMFILE);
  EXPECT_EQ(m.kernel.set_descriptor_limit({8, 8}), -EPERM);
  EXPECT_EQ(m.kernel.set_descriptor_limit({7, 7}), 0);
  EXPECT_EQ(m.room_for("faults", leader), 2);
}

TEST(SimFaults, UserWithoutPrivilegeCountsOnlyOwnUserCode) {
  Modelled m("zen4", {"paranoid:2"});
  EXPECT_EQ(m.open("cycles:u"), -EACCES);
  EXPECT_EQ(m.kernel.open(m.attr("cycles"), {.thread = 0}, {}), -EACCES);
  EXPECT_GT(m.kernel.open(m.attr("cycles:u"), {.thread = 0}, {}), 0);
}

TEST(SimFaults, CorePmuMayNeedExcludeGuestOrLackExtendedTypes) {
  Modelled m("neoverse", {"needs-exclude-guest", "no-extended-types"});
  perf_event_attr attr = m.attr("cycles");
  EXPECT_EQ(m.kernel.open(attr, {.thread = 0}, {}), -EOPNOTSUPP);
  attr.exclude_guest = true;
  EXPECT_GT(m.kernel.open(attr, {.thread = 0}, {}), 0);
  attr.config = 10UL << 32;
  EXPECT_EQ(m.kernel.open(attr, {.thread = 0}, {}), -ENOENT);
}

TEST(SimFaults, BadOneIsRefusedWithItsCause) {
  for (const auto& [faults, cause] : std::vector<std::pair<Modelled::Texts, const char*>>{
           {{"ofline:1"}, "unknown fault 'ofline:1'; a fault is refuse:"},
           {{"offline"}, "'' is not a CPU's number"},
           {{"offline:1@0"}, "'0' is not a step from 1 up"},
           {{"offline:2"}, "the machine's online CPUs are 0-1"},
           {{"offline:0", "offline:1@9"}, "last CPU cannot go offline"},
           {{"refuse:"}, "is not an event or 'all'"},
           {{"refuse:faults=EBUSSY"}, "'EBUSSY' is not the name of an errno"},
           {{"refuse:faults@9"}, "a fault names CPU 9"},
           {{"pinned-error:cycles"}, "no PMU of the machine counts 'cycles'"},
           {{"descriptors:9:8"}, "'8' is not a hard limit"},
           {{"watchdog"}, "'' is not 'on' or 'off'"},
           {{"paranoid:high"}, "'high' is not a level"},
           {{"needs-exclude-guest"}, "the machine has none"}}) {
    const Modelled::Texts& texts = faults;
    EXPECT_THAT(message_of<InputError>([&] { const Modelled m("kvm-guest", texts); }),
                testing::HasSubstr(cause));
  }
}

}  // namespace
}  // namespace perfrig::harness
