// What physical PMUs insist on: topdown groups, exclude_guest, extended types, and where an uncore
// event counts.
#include "harness/snapshots/built_in.h"
#include "harness/snapshots/generator.h"
#include "perfrig/counting/aggregation.h"
#include "perfrig/counting/placement.h"
#include "perfrig/events/parser.h"
#include "perfrig/topology/cpu_files.h"
#include "suites/regression/counting/scene.h"

namespace perfrig::harness {
namespace {

using Lines = std::vector<std::string>;

// What is counted on a built-in machine, as "name percent-running" or "name: why not".
class OnHardware {
 public:
  explicit OnHardware(const char* machine, std::optional<std::string> fault = {})
      : tree_(built_in_machine(machine).value()), model_(simulated_machine(tree_)) {
    if (fault) add_fault(model_, parse_fault(*fault, tree_));
  }

  EventList parse(std::string_view text) { return parse_events(text, catalogue_); }

  Lines count(EventList events, const std::string& strategy = "adaptive") {
    Scene scene(model_);
    if (follows_thread) scene.target = {.threads = {0}};
    Counters counters = scene.start(std::move(events), strategy);
    scene.kernel.run_for(std::chrono::seconds(1));
    const Readings& readings = counters.read();
    counted = counters.events();
    Lines lines;
    for (std::size_t event = 0; event < counted.size(); ++event) {
      const Count sum = add_up(readings, {&event, 1}, aggregate_all(readings.sites()));
      values.push_back(sum.value.value_or(0));
      lines.push_back(counted[event].name +
                      (sum.enabled == 0 ? ": " + counters.status(event).reason
                                        : " " + std::to_string(100 * sum.running / sum.enabled)));
    }
    return lines;
  }
  Lines count(std::string_view text, const std::string& strategy = "adaptive") {
    return count(parse(text), strategy);
  }

  bool follows_thread = false;
  EventList counted;
  // Of all counts so far.
  std::vector<std::uint64_t> values;

 private:
  MemorySysfs tree_;
  EventCatalogue catalogue_{tree_};
  SimMachine model_;
};

using Topdown = testing::TestWithParam<std::string>;
FOR_EVERY_STRATEGY(Topdown);

TEST_P(Topdown, SlotsLeadsHoweverTheEventsAreWritten) {
  for (const char* events :
       {"topdown-retiring,branches,slots", "{topdown-retiring,branches,slots}",
        "topdown-retiring,{branches,slots}", "{topdown-retiring,branches},slots",
        "topdown-retiring,branches", "{topdown-retiring,branches}:D"}) {
    EXPECT_THAT(OnHardware("sapphire-rapids").count(events, GetParam()),
                ElementsAre("topdown-retiring 100", "branches 100", "slots 100"))
        << events;
  }
}

TEST_P(Topdown, SlotsKeepsItsEventsWhenAWeakGroupBreaks) {
  std::string events = "{topdown-retiring";
  for (int raw = 1; raw <= 10; ++raw) events += ",r" + std::to_string(raw) + "a1";
  OnHardware machine("sapphire-rapids");
  const Lines lines = machine.count(events + ",topdown-be-bound}:W", GetParam());
  EXPECT_THAT(lines, testing::Each(testing::Not(HasSubstr(":"))));
  EXPECT_EQ(lines.size(), 13);
  EXPECT_THAT(machine.values, testing::Each(testing::Gt(0)));
}

TEST(TopdownEvents, ShareOneSlotsUnlessTheyCountOtherWork) {
  OnHardware machine("sapphire-rapids");
  EXPECT_THAT(machine.count("topdown-retiring,cs,topdown-be-bound"),
              ElementsAre("topdown-retiring 100", "cs 100", "topdown-be-bound 100", "slots 100"));
  const Lines apart = machine.count("topdown-retiring:u,topdown-retiring:k");
  EXPECT_THAT(apart, ElementsAre("topdown-retiring:u 50", "topdown-retiring:k 50", "slots:u 50",
                                 "slots:k 50"));
  EXPECT_EQ(machine.count(machine.counted), apart) << "a second run adds no more";
}

TEST(TopdownEvents, OneThatIsRefusedLeavesTheOthersCounting) {
  EXPECT_THAT(OnHardware("sapphire-rapids", "refuse:topdown-bad-spec")
                  .count("topdown-bad-spec,topdown-retiring"),
              ElementsAre(HasSubstr("refused"), "topdown-retiring 100", "slots 100"));
}

TEST(TopdownEvents, AddedSlotsNamesItsKindOfCore) {
  EXPECT_THAT(OnHardware("alder-lake").count("cpu_core/topdown-retiring/u"),
              ElementsAre("cpu_core/topdown-retiring/u 100", "cpu_core/slots/u 100"));
}

TEST(TopdownEvents, AreOrdinaryOnCoresWithoutSlots) {
  EXPECT_THAT(OnHardware("alder-lake").count("cpu_atom/topdown-retiring/"),
              ElementsAre("cpu_atom/topdown-retiring/ 100"));
  EXPECT_THAT(OnHardware("zen4").count("r8000"), ElementsAre("r8000 100"));
}

TEST(Guests, PmuThatCannotCountThemCountsTheHostAndTheNameSaysSo) {
  EXPECT_THAT(OnHardware("neoverse", "needs-exclude-guest")
                  .count("{cycles:u,instructions},cs,branch-misses:H,cycles:G,cycles:GH"),
              ElementsAre("cycles:uH 100", "instructions:H 100", "cs 100", "branch-misses:H 100",
                          HasSubstr("refused cycles:G"), HasSubstr("refused cycles:GH")));
}

TEST(Guests, EventThatIsRefusedEitherWayKeepsItsName) {
  EXPECT_THAT(OnHardware("neoverse", "refuse:cycles=EOPNOTSUPP").count("cycles"),
              ElementsAre(testing::StartsWith("cycles: the kernel refused")));
}

TEST(Guests, AreCountedAloneWithG) {
  OnHardware machine("zen4");
  machine.count("cycles:G,cycles:H,cycles");
  EXPECT_THAT(machine.values, ElementsAre(0, testing::Gt(0), machine.values[1]));
}

TEST(ExtendedTypes, KernelWithoutThemStillCountsEachKindOfCore) {
  OnHardware with("alder-lake");
  OnHardware without("alder-lake", "no-extended-types");
  EXPECT_EQ(without.count("cycles,LLC-loads"), with.count("cycles,LLC-loads"));
  EXPECT_EQ(without.values, with.values);
}

TEST(ExtendedTypes, ThreadNeverGetsTheOtherKindsCount) {
  OnHardware machine("alder-lake", "no-extended-types");
  machine.follows_thread = true;
  EXPECT_THAT(machine.count("cycles"),
              ElementsAre(HasSubstr("one of the PMU's own events"), "cpu_core/cycles/ 100"));
}

TEST(ChosenCpus, CountThereAlone) {
  Scene scene("0-3");
  EventList events = singles(software_events(3));
  events[1].chosen_cpus = CpuMap::of({1, 3, 9});
  EXPECT_THAT(scene.count(events, "adaptive"), ElementsAre("0-3", "1,3", "0-3"));
}

TEST(ChosenCpus, FollowAThreadOnlyThereAndOnlyWithoutACounter) {
  OnHardware machine("zen4");
  machine.follows_thread = true;
  EXPECT_THAT(machine.count("faults,faults/cpu=0-3/,faults/cpu=5/,cycles/cpu=0/"),
              ElementsAre("faults 100", "faults/cpu=0-3/ 100",
                          "faults/cpu=5/: ", HasSubstr("only CPU-wide")));
  EXPECT_THAT(machine.values, ElementsAre(testing::Gt(0), machine.values[0], 0, 0));
}

// As a program that was written against the first release has it.
class OlderKernel final : public CountingKernel {
 public:
  using CountingKernel::CountingKernel;
  int open_with_extras(const perf_event_attr& attr, const OpenExtras& extras, const Site& site,
                       std::optional<int> leader) override {
    // NOLINTNEXTLINE(bugprone-parent-virtual-call)
    return Kernel::open_with_extras(attr, extras, site, leader);
  }
};

TEST(LaterConfigWords, ReachTheKernelOrTheEventIsNotSupported) {
  OnHardware machine("zen4");
  machine.count("cpu/event=1/,cpu/event=1,config3=2/,cpu/event=1,config4=2/");
  EXPECT_EQ(std::set(machine.values.begin(), machine.values.end()).size(), 3);

  Scene scene("0");
  OlderKernel older(scene.kernel, scene.tally);
  EventList events = singles(software_events(2));
  events[1].config3 = 1;
  const Counters counters(events, scene.target, {}, older, scene.executor);
  EXPECT_EQ(counters.status(0).state, State::kOpen);
  EXPECT_EQ(counters.status(1).state, State::kNotSupported);
}

// The releases never read a group without its ids, so a user's Kernel may not look at that bit.
class KernelWithIds final : public CountingKernel {
 public:
  using CountingKernel::CountingKernel;
  int open(const perf_event_attr& attr, const Site& site, std::optional<int> leader) override {
    perf_event_attr with_ids = attr;
    if ((attr.read_format & PERF_FORMAT_GROUP) != 0) with_ids.read_format |= PERF_FORMAT_ID;
    return CountingKernel::open(with_ids, site, leader);
  }
};

TEST(Adaptive, ReadsAUsersKernelThatAlwaysGivesIds) {
  Scene scene("0-1");
  KernelWithIds users(scene.kernel, scene.tally);
  Counters counters(singles(software_events(3)), scene.target, {}, users, scene.executor);
  counters.enable();
  scene.kernel.run_for(std::chrono::milliseconds(10));
  EXPECT_THAT(Scene::counted(counters), ElementsAre("0-1", "0-1", "0-1"));
  EXPECT_TRUE(counters.lost_cpus().empty());
}

TEST(Adaptive, MakesLittleMoreThanAnOpenAndACloseForEachCounter) {
  Scene scene("0-1");
  EventList events;
  for (std::uint64_t event = 0; event < 640; ++event) events.add(software_event(event % 4));
  {
    Counters counters = scene.start(std::move(events), "adaptive");
    counters.read();
    counters.disable();
  }
  EXPECT_LE(static_cast<double>(scene.calls.size()), 2.1 * 2 * 640);
}

TEST(OneGroup, IsSwitchedAloneUnlessItIsHidden) {
  Scene scene("0");
  Counters counters =
      scene.open(singles(software_events(2)), scene.target, {.merge_groups = false});
  counters.switch_group(1, true);
  scene.kernel.run_for(std::chrono::milliseconds(100));
  EXPECT_EQ(counters.read().at(0, 0)->value, 0);
  EXPECT_GT(counters.read().at(1, 0)->value, 0);
  EXPECT_TRUE(counters.lost_cpus().empty());
  Counters merged = scene.open(singles(software_events(2)), scene.target);
  EXPECT_THROW(merged.switch_group(1, true), InputError);
}

std::string placed(const char* cpumask, const char* requested, bool numbered = true) {
  EventList events = singles({software_event(0, CpuMap::parse(cpumask))});
  events[0].needs_cpu = true;
  if (numbered) events[0].merge_key = 0;
  const Topology topology = load_topology(generate_machine({.packages = 2, .dies = 2, .cores = 2}));
  place_uncore_events(events, CpuMap::parse(requested), topology, MemorySysfs());
  return intersect(*events[0].cpus, CpuMap::parse(requested)).to_string();
}

TEST(UncorePlacement, EachBoxIsCountedOnceOnARequestedCpu) {
  EXPECT_EQ(placed("0,4", "3"), "3");
  EXPECT_EQ(placed("0,4", "1-3"), "1");
  EXPECT_EQ(placed("2,4", "1-7"), "2,4");
  EXPECT_EQ(placed("2,4", "0,3"), "3") << "the box's own node is preferred";
  EXPECT_EQ(placed("0,2,4,6", "1,3"), "1,3");
}

TEST(UncorePlacement, AnotherPackagesBoxIsLeftOutButNotTheWholeSystems) {
  EXPECT_EQ(placed("0", "5"), "");
  EXPECT_EQ(placed("0", "5", false), "5");
}

Lines boxes_on(const char* cpuid, int nodes, const char* pmu) {
  MemorySysfs tree = generate_machine({.packages = 2, .dies = nodes, .cores = 2});
  for (int box = 0; box < 6; ++box) {
    for (const char* kind : {"/uncore_cha_", "/uncore_imc_", "/uncore_upi_"}) {
      const std::string folder = kPmuFolder + kind + std::to_string(box);
      tree.set(folder + "/type", "20");
      tree.set(folder + "/cpumask", "0," + std::to_string(2 * nodes));
    }
  }
  EventCatalogue catalogue(tree);
  EventList events = parse_events(std::string(pmu) + "/config=1/", catalogue);
  place_boxes_in_nodes(events, catalogue, load_topology(tree), cpuid);
  Lines cpus;
  for (const Event& event : events) cpus.push_back(event.cpus->to_string());
  return cpus;
}

TEST(UncorePlacement, GraniteRapidsBoxesBelongToTheirNodes) {
  constexpr const char* kGranite = "GenuineIntel-6-AD-1";
  EXPECT_THAT(boxes_on(kGranite, 3, "cha"),
              ElementsAre("0,6", "0,6", "2,8", "2,8", "4,10", "4,10"));
  EXPECT_THAT(boxes_on(kGranite, 3, "imc"),
              ElementsAre("2,8", "2,8", "0,6", "0,6", "4,10", "4,10"));
  EXPECT_THAT(boxes_on(kGranite, 2, "imc"), ElementsAre("2,6", "2,6", "0,4", "0,4", "2,6", "2,6"));
  EXPECT_THAT(boxes_on(kGranite, 3, "upi"), testing::Each("0,6"));
  EXPECT_THAT(boxes_on(kGranite, 1, "cha"), testing::Each("0,2"));
  EXPECT_THAT(boxes_on("GenuineIntel-6-8F-8", 3, "cha"), testing::Each("0,6"));
}

}  // namespace
}  // namespace perfrig::harness
