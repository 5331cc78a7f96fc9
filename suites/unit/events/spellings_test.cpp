// The spellings, terms and modifiers that came with perf 7.3.
#include "harness/snapshots/built_in.h"
#include "perfrig/events/generic.h"
#include "perfrig/events/parser.h"
#include "perfrig/support/error.h"
#include "perfrig/topology/cpu_files.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

class Spellings : public testing::Test {
 protected:
  Event only(std::string_view text) {
    const EventList list = parse_events(text, catalogue);
    EXPECT_EQ(list.size(), 1) << text;
    Event event = list[0];
    event.name.clear();
    return event;
  }
  std::string refusal(std::string_view text) {
    return message_of<InputError>([&] { parse_events(text, catalogue); });
  }

  MemorySysfs tree = built_in_machine("alder-lake").value();
  EventCatalogue catalogue{tree};
};

TEST_F(Spellings, NewOnesMeanWhatTheOldOnesDo) {
  for (const auto& [newer, older] : std::vector<std::pair<const char*, const char*>>{
           {"Page-Faults", "page-faults"},
           {"software/cpu-clock/", "cpu-clock"},
           {"tool/duration_time/", "duration_time"},
           {"tool/num_cpus/", "num_cpus"},
           {"cpu_atom/l1-dcache-loads/", "cpu_atom/L1-dcache-loads/"},
           {"cpu_atom/legacy-cache-config=2/", "cpu_atom/LLC-loads/"},
           {"cpu_core/legacy-hardware-config=0/", "cpu_core/cycles/"}}) {
    EXPECT_EQ(only(newer), only(older)) << newer;
  }
  EXPECT_THAT(refusal("tool/cs/"), testing::HasSubstr("one of the tool's events"));
  EXPECT_EQ(only("slots").topdown, TopdownRole::kSlots);
  EXPECT_EQ(only("tool/slots/").fact, "#slots");
}

TEST_F(Spellings, FormatMayUseTheLaterConfigWords) {
  tree.set(kPmuFolder + "/cpu_core/format/far", "config3:4-7");
  const Event event = only("cpu_core/far=2,config4=9/");
  EXPECT_EQ(event.config3, 0x20);
  EXPECT_EQ(event.config4, 9);
}

TEST_F(Spellings, CpuTermTakesNumbersRangesAndPmus) {
  EXPECT_EQ(only("cs/cpu=0x1,cpu=3-4/").chosen_cpus, CpuMap::of({1, 3, 4}));
  EXPECT_EQ(only("msr/tsc,cpu=cpu_atom/").chosen_cpus, CpuMap::parse("4-7"));
  for (const char* wrong : {"cs/cpu=cpu_tiny/", "cs/cpu/", "cs/cpu=3-1/"}) {
    EXPECT_THAT(refusal(wrong), testing::HasSubstr("'cpu' needs a CPU")) << wrong;
  }
}

TEST_F(Spellings, PmusOwnFieldNamedCpuIsStillAField) {
  tree.set(kPmuFolder + "/msr/format/cpu", "config1:0-7");
  const Event event = only("msr/tsc,cpu=5/");
  EXPECT_EQ(event.config1, 5);
  EXPECT_FALSE(event.chosen_cpus);
}

TEST_F(Spellings, PercoreIsOnOrOff) {
  EXPECT_TRUE(only("software/config=3,percore/").per_core);
  EXPECT_FALSE(only("cs/percore=0/").per_core);
  EXPECT_THAT(refusal("cs/percore=2/"), testing::HasSubstr("0 or 1"));
}

TEST_F(Spellings, LatencyIsTheMeanOfTheFilesAndNeverACounter) {
  catalogue.define({.name = "slow", .pmu = "cpu_core", .terms = "event=1", .mean_latency = 4.5});
  EXPECT_EQ(only("slow:R").tool, ToolEvent::kConstant);
  EXPECT_EQ(only("slow:R").constant, 4.5);
  EXPECT_FALSE(only("slow").tool || only("slow").constant || only("cpu_core/event=1/R").constant);
}

TEST_F(Spellings, BpfCountersAreRefusedByName) {
  EXPECT_THAT(refusal("cycles:b"), testing::HasSubstr("BPF counters"));
}

TEST_F(Spellings, OneKindOfCoreCanBeChosenButNamedOnesStay) {
  std::vector<std::string> pmus;
  for (const Event& event : parse_events_for("cycles,cs,cpu_core/branches/,slots,topdown-retiring",
                                             catalogue, "cpu_atom")) {
    pmus.push_back(event.pmu);
  }
  EXPECT_THAT(pmus,
              testing::ElementsAre("cpu_atom", "software", "cpu_core", "cpu_core", "cpu_atom"));
}

TEST_F(Spellings, GroupOnOneKindOfCoreLeavesItsSoftwareEventsOnEveryCpu) {
  const EventList list = parse_events_for("{cycles,instructions,cs}", catalogue, "cpu_atom");
  ASSERT_EQ(list.groups().size(), 2);
  EXPECT_EQ(list.groups()[0].size, 2);
  EXPECT_EQ(list[2].name, "cs");
}

}  // namespace
}  // namespace perfrig::harness
