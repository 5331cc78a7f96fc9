#include "perfrig/events/parser.h"

#include <linux/perf_event.h>

#include "harness/snapshots/text_snapshot.h"
#include "perfrig/events/generic.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Names = std::vector<std::string>;

class Events : public testing::Test {
 protected:
  explicit Events(const std::string& fixture = "server")
      : tree(parse_text_snapshot(
            read_file(source_path("fixtures/pmus/" + fixture + ".snapshot"), kMebibyte))) {}

  EventList parse(std::string_view text) { return parse_events(text, catalogue); }
  Event one(std::string_view text) {
    const EventList list = parse(text);
    EXPECT_EQ(list.size(), 1) << text;
    return list[0];
  }
  std::string mistake(std::string_view text) {
    return message_of<InputError>([&] { parse(text); });
  }
  // Each group as "pmu:name pmu:name".
  Names groups(std::string_view text) {
    const EventList list = parse(text);
    Names all;
    for (const EventGroup& group : list.groups()) {
      std::string& line = all.emplace_back();
      for (std::size_t at = group.first; at < group.first + group.size; ++at) {
        line += (line.empty() ? "" : " ") + list[at].pmu + ":" + list[at].name;
      }
    }
    return all;
  }
  void add_tracepoints() {
    tree.set("kernel/tracing/events/enable", "0");
    tree.set("kernel/tracing/events/sched/sched_switch/id", "300");
    tree.set("kernel/tracing/events/sched/sched_wakeup/id", "301");
    tree.set("kernel/tracing/events/sched/enable", "0");
  }

  MemorySysfs tree;
  EventCatalogue catalogue{tree};
};

class HybridEvents : public Events {
 protected:
  HybridEvents() : Events("hybrid") {}
};

TEST_F(Events, TypeAndConfigAreTheKernels) {
  const std::vector<std::tuple<std::string, std::uint32_t, std::uint64_t>> cases{
      {"faults", 1, 2},
      {"cgroup-switches", 1, 11},
      {"cpu-cycles", 0, 0},
      {"branches", 0, 4},
      {"branch-misses", 0, 5},
      {"ref-cycles", 0, 9},
      {"L1-dcache-load-misses", 3, 0x10000},
      {"l1d-miss-store", 3, 0x10100},
      {"LLC-speculative-read", 3, 0x202},
      {"branch-load-misses", 3, 0x10005},
      {"iTLB", 3, 4},
      {"r1a8", 4, 0x1a8},
      {"software/config=3/", 1, 3},
      {"cpu/event=0x3c,umask=1,inv,cmask=2/", 4, 0x280013c},
      {"cpu/event=0xabc/", 4, 0xa000000bc},
      {"cpu/r0x1a8/", 4, 0x1a8},
      {"cpu/cpu-cycles/", 4, 0x76},
      {"cpu/instructions/", 0, 1},
      {"cpu/event=MEM-LOADS/", 4, 0x1cd},
      {"mem-loads/umask=2/", 4, 0x2cd},
      {"cpu/per-bank,umask=7,period=9/", 4, 0x710},
      {" cpu/ event = 1 , edge / ", 4, 0x40001}};
  for (const auto& [text, type, config] : cases) {
    EXPECT_EQ(one(text).type, type) << text;
    EXPECT_EQ(one(text).config, config) << text;
  }
  EXPECT_EQ(one("mem-loads").config1, 3);
  EXPECT_EQ(one("cpu/mem-loads,ldlat=30/").config1, 30);
  EXPECT_EQ(one("cpu/snoop=3,config1=8/").config2, 0x30);
}

TEST_F(Events, EveryNameThatIsSuggestedParses) {
  EXPECT_THAT(generic_event_names(), testing::Contains("cycles"));
  for (const std::string& name : generic_event_names()) EXPECT_EQ(one(name).name, name);
}

TEST_F(Events, ClocksAreMillisecondsAndToolEventsNanoseconds) {
  EXPECT_TRUE(is_clock_event(one("task-clock")));
  EXPECT_EQ(one("cpu-clock").scale, 1e-6);
  EXPECT_FALSE(is_clock_event(one("cs")));
  EXPECT_EQ(one("system_time").tool, ToolEvent::kSystemTime);
  EXPECT_EQ(one("duration_time").unit, "ns");
}

TEST_F(Events, NameTermReplacesTheText) {
  EXPECT_EQ(one("cpu/event=1/u").name, "cpu/event=1/u");
  EXPECT_EQ(one("cpu/event=1,name=mine/u").name, "mine");
  EXPECT_EQ(one("cs/name='a,b=c/d'/").name, "a,b=c/d");
}

TEST_F(Events, ModifiersNameWhatIsCountedAndAGroupsAddToThem) {
  const auto counted = [](const Event& event) {
    return std::string(event.exclude_user ? "" : "u") + (event.exclude_kernel ? "" : "k") +
           (event.exclude_hv ? "" : "h") + (event.pinned ? "D" : "");
  };
  Names all;
  for (const Event& event : parse("cs,cs:u,r1:kh,cpu/event=1/:k,cs:Dp,{cs,cs:k}:uD")) {
    all.push_back(counted(event));
  }
  EXPECT_THAT(all, ElementsAre("ukh", "u", "kh", "k", "ukhD", "uD", "uk"));
  EXPECT_TRUE(parse("{cs,faults}:W").groups()[0].weak);
  EXPECT_TRUE(parse("named{cs:W,faults}").groups()[0].weak);
  EXPECT_FALSE(parse("{cs,faults}").groups()[0].weak);
}

TEST_F(Events, AliasBringsItsScaleUnitAndMarkers) {
  const Event level = one("cqm/llc_occupancy/");
  EXPECT_TRUE(level.per_package && level.snapshot && !level.needs_cpu);
  EXPECT_EQ(level.unit, "Bytes");
  EXPECT_FALSE(one("traffic").snapshot);
  const Event memory = one("imc_2/cas_count_read/");
  EXPECT_EQ(memory.scale, 6.103515625e-5);
  EXPECT_EQ(memory.cpus, CpuMap::of({0, 8}));
  EXPECT_TRUE(memory.needs_cpu && !memory.per_package);
  for (const char* suffix : {".per-pkg", ".snapshot", ".unit"}) {
    EXPECT_FALSE(has_event(std::string("llc_occupancy") + suffix, catalogue)) << suffix;
  }
}

TEST_F(Events, NumberedPmusShareAMergeKeyThatSurvivesAppending) {
  for (const char* text : {"imc/cas_count_read/", "uncore_imc/event=4,umask=3/", "cas_count_read",
                           "imc_*/cas_count_read/", "uncore_imc_*/cas_count_read/"}) {
    EventList list = parse(text);
    list.append(parse(text));
    ASSERT_EQ(list.size(), 6) << text;
    for (std::size_t at = 0; at < list.size(); ++at) {
      EXPECT_EQ(list[at].merge_key, at / 3 * 3) << text;
      EXPECT_EQ(list[at].config, 0x304) << text;
    }
  }
  EXPECT_FALSE(one("imc_10/event=1/").merge_key);
}

TEST(PmuNames, SuffixIsANumberOrAnAddress) {
  EXPECT_TRUE(pmu_matches("iMC", "uncore_imc_3"));
  EXPECT_TRUE(pmu_matches("ddr", "ddr_87e1b0000000"));
  EXPECT_TRUE(pmu_matches("m2m", "uncore_m2m0"));
  EXPECT_FALSE(pmu_matches("cha_1", "uncore_cha_10"));
  EXPECT_FALSE(pmu_matches("cpum", "cpum_cf"));
  EXPECT_FALSE(pmu_matches("cpu", "cpu_core"));
}

TEST_F(Events, GroupIsSplitByUncorePmuAndToolEventsStayOutside) {
  EXPECT_THAT(
      groups("{cycles,duration_time,cs,mem-loads},faults"),
      ElementsAre("cpu:cycles software:cs cpu:mem-loads", "tool:duration_time", "software:faults"));
  EXPECT_THAT(groups("{imc/event=1,name=a/,cs,imc/event=2,name=b/}"),
              ElementsAre("uncore_imc_0:a uncore_imc_0:b", "uncore_imc_2:a uncore_imc_2:b",
                          "uncore_imc_10:a uncore_imc_10:b", "software:cs"));
}

TEST_F(HybridEvents, EachKindOfCoreGetsItsOwnGroup) {
  EXPECT_THAT(
      groups("{cycles,mem-stores:u,cs}"),
      ElementsAre("cpu_atom:cpu_atom/cycles/ cpu_atom:cpu_atom/mem-stores/u",
                  "cpu_core:cpu_core/cycles/ cpu_core:cpu_core/mem-stores/u", "software:cs"));
  EXPECT_THAT(groups("{slots,cs}"), ElementsAre("cpu_core:cpu_core/slots/ software:cs"));
}

TEST_F(HybridEvents, GenericEventNamesItsPmuInTheConfigAndIsNotMerged) {
  const EventList list = parse("instructions,r1a8");
  EXPECT_EQ(list[0].config, 0xa00000001);
  EXPECT_EQ(list[0].cpus, CpuMap::parse("4-7"));
  EXPECT_EQ(list[1].config, 0x400000001);
  EXPECT_EQ(list[2].type, 10);
  EXPECT_EQ(list[2].config, 0x1a8);
  for (const Event& event : list) EXPECT_FALSE(event.merge_key || event.needs_cpu);
  EXPECT_EQ(one("cpu_atom/LLC-loads/").config, 0xa00000002);
  EXPECT_THAT(resolve_event("mem-stores", catalogue, "cpu_core"),
              ElementsAre(testing::Field(&Event::config, 0x2cd)));
}

TEST_F(Events, DefinitionsGoThroughThePmusFormat) {
  catalogue.define({.name = "UOPS.ANY", .terms = "event=0x1c2,umask=1,any=0,period=200003"});
  catalogue.define({.name = "UNC_M.RD", .pmu = "imc", .terms = "event=4", .per_package = true});
  catalogue.define({.name = "UNC_H.X", .pmu = "ha", .terms = "event=1"});
  catalogue.define({.name = "ODD", .terms = "event=1,any=1"});
  EXPECT_EQ(one("uops.any:k").config, 0x1000001c2);
  EXPECT_EQ(one("cpu/UOPS.ANY,cmask=1/").config, 0x1010001c2);
  EXPECT_EQ(resolve_event("UNC_M.RD", catalogue).size(), 3);
  EXPECT_TRUE(parse("UNC_M.RD")[0].per_package);
  EXPECT_THAT(mistake("UNC_H.X"), HasSubstr("needs the PMU 'ha'"));
  EXPECT_THAT(mistake("ODD"), HasSubstr("'event=1,any=1': its format has no 'any'"));
  EXPECT_THAT(mistake("UOPS.AMY"), HasSubstr("did you mean 'UOPS.ANY'"));
}

TEST_F(Events, TracepointsAreFoundByNameOrPattern) {
  EXPECT_THAT(message_of<Unavailable>([&] { parse("sched:sched_switch"); }),
              HasSubstr("mount -t tracefs"));
  EXPECT_FALSE(has_event("sched:sched_switch", catalogue));
  add_tracepoints();
  const Event event = one("sched:sched_switch:k");
  EXPECT_EQ(std::pair(event.type, event.config), std::pair(2U, std::uint64_t{300}));
  EXPECT_TRUE(event.exclude_user);
  EXPECT_THAT(groups("s*:*"),
              ElementsAre("tracepoint:sched:sched_switch", "tracepoint:sched:sched_wakeup"));
  EXPECT_THAT(mistake("sched:sched_swich"), HasSubstr("did you mean 'sched:sched_switch'"));
  EXPECT_FALSE(has_event("sched:*", catalogue));
}

TEST_F(Events, MistakeGetsItsPlaceAndCause) {
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"", 1, "expected an event's name"},
      {"cs,,faults", 4, "expected an event's name"},
      {"cs faults", 4, "expected ',' or the end"},
      {"{cs,faults", 11, "closing '}'"},
      {"{cs,{faults}}", 5, "do not nest"},
      {"{}", 2, "expected an event's name"},
      {"{cs}:", 6, "expected modifiers"},
      {"cs:ux", 5, "'x' is not one of the modifiers"},
      {"{cs}:I", 6, "'I' is not one of the modifiers"},
      {"mem-loads:x", 11, "expected modifiers"},
      {"cs:u/name=a/", 4, "after the closing '/'"},
      {"cs,instuctions", 4, "did you mean 'instructions'"},
      {"L1-icache-stores", 1, "no event is named"},
      {"imd/event=1/", 1, "did you mean 'imc'"},
      {"cpu/event=1", 12, "closing '/'"},
      {"cpu/event=/", 11, "expected a value"},
      {"cpu/name='a/", 13, "closing quote"},
      {"cpu/name/", 5, "needs a value"},
      {"cpu/event=1,umsk=2/", 13, "did you mean 'umask'"},
      {"cpu/mem-laods/", 5, "did you mean 'mem-loads'"},
      {"cpu/qqqqqqqqq/", 5, "its terms are cmask, edge"},
      {"cpu/umask=256/", 11, "at most 255"},
      {"cpu/config=0x10000000000000000/", 12, "up to 64 bits"},
      {"cpu/event=1,event=2/", 13, "two values"},
      {"cpu/mem-loads,cpu-cycles/", 15, "already 'mem-loads'"},
      {"cpu/per-bank/", 5, "give a value for 'umask'"},
      {"cycles/cmask=1/", 8, "name its PMU"}};
  for (const auto& [text, position, cause] : cases) {
    EXPECT_THAT(mistake(text), HasSubstr("position " + std::to_string(position) + ":")) << text;
    EXPECT_THAT(mistake(text), HasSubstr(cause)) << text;
  }
  EXPECT_THAT(mistake("cs,fualts"), testing::EndsWith("\n  cs,fualts\n     ^"));
  EXPECT_FALSE(has_event("cs,faults", catalogue));
}

TEST_F(Events, DamagedSysfsFileIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases{{"type", "four"},
                                                               {"cpumask", "0-"},
                                                               {"format/event", "config:9-3"},
                                                               {"format/event", "config:64"},
                                                               {"format/event", "config9:1"},
                                                               {"events/traffic.scale", "1,5"}};
  for (const auto& [file, text] : cases) {
    MemorySysfs damaged = tree;
    damaged.set("bus/event_source/devices/cqm/" + file, text);
    EventCatalogue fresh(damaged);
    EXPECT_THAT(message_of<InputError>([&] { parse_events("cqm/traffic/", fresh); }),
                HasSubstr("cqm/" + file));
  }
}

TEST_F(Events, LimitsAreStated) {
  EXPECT_THAT(mistake(std::string(kLongestEventText + 1, '{')), HasSubstr("limit of 1 MiB"));
  std::string many = "cs";
  for (std::size_t count = 0; count < kMostEvents; ++count) many += ",cs";
  EXPECT_THAT(mistake(many), HasSubstr("limit of 65536 events"));
}

TEST(EventCatalogue, SoftwareEventsReadNothing) {
  struct Untouchable : Sysfs {
    std::optional<std::string> read(std::string_view path) const override {
      ADD_FAILURE() << path;
      return std::nullopt;
    }
    std::vector<std::string> list(std::string_view path) const override {
      ADD_FAILURE() << path;
      return {};
    }
  } tree;
  EventCatalogue catalogue(tree);
  EXPECT_EQ(parse_events("page-faults:u,{cs,task-clock},duration_time", catalogue).size(), 4);
}

}  // namespace
}  // namespace perfrig::harness
