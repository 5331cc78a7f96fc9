// Per-package counts, intervals and aggregation.
#include "harness/snapshots/generator.h"
#include "perfrig/counting/aggregation.h"
#include "perfrig/counting/interval.h"
#include "perfrig/counting/per_package.h"
#include "perfrig/events/parser.h"
#include "suites/support/counting.h"

namespace perfrig::harness {
namespace {

using testing::ElementsAre;
using testing::Pair;
using ByCpu = std::vector<std::pair<int, Reading>>;

Readings readings_of(const ByCpu& cells) {
  std::vector<Site> sites;
  for (const auto& [cpu, reading] : cells) sites.push_back({.cpu = Cpu{cpu}});
  Readings readings(1, sites);
  for (std::size_t site = 0; site < cells.size(); ++site) readings.at(0, site) = cells[site].second;
  return readings;
}

Reading ran(std::uint64_t value) { return {value, 100, 100}; }
constexpr Reading kNeverRan{0, 100, 0};
constexpr std::array<std::size_t, 1> kFirstEvent{0};

Count total_of(const Readings& readings, Scaling scaling = Scaling::kForMultiplexing) {
  return add_up(readings, kFirstEvent, aggregate_all(readings.sites()), scaling);
}

std::vector<std::pair<std::string, std::optional<std::uint64_t>>> by_unit(const Readings& readings,
                                                                          const Units& units) {
  std::vector<std::pair<std::string, std::optional<std::uint64_t>>> counts;
  for (const Aggregate& aggregate : aggregate_by_unit(readings.sites(), units)) {
    counts.emplace_back(aggregate.label, add_up(readings, kFirstEvent, aggregate).value);
  }
  return counts;
}

EventList package_event() { return singles({{.name = "traffic", .per_package = true}}); }

Readings without_duplicates(Readings readings, const Sysfs& tree, const CpuMap& lost = {}) {
  drop_package_duplicates(readings, package_event(), load_topology(tree), lost);
  return readings;
}

TEST(PerPackage, EachPackageCountsOnceInEveryMode) {
  const MemorySysfs tree = generate_machine({.packages = 2, .cores = 2});
  const Topology topology = load_topology(tree);
  const Readings kept = without_duplicates(
      readings_of({{0, ran(10)}, {1, ran(10)}, {2, ran(30)}, {3, ran(30)}}), tree);
  EXPECT_EQ(total_of(kept).value, 40);
  EXPECT_THAT(by_unit(kept, topology.packages), ElementsAre(Pair("S0", 10), Pair("S1", 30)));
  EXPECT_THAT(by_unit(kept, topology.dies), ElementsAre(Pair("S0-D0", 10), Pair("S1-D0", 30)));
  EXPECT_THAT(by_unit(kept, topology.nodes), ElementsAre(Pair("N0", 10), Pair("N1", 30)));
  EXPECT_THAT(by_unit(kept, topology.cores),
              ElementsAre(Pair("S0-D0-C0", 10), Pair("S0-D0-C1", std::nullopt),
                          Pair("S1-D0-C0", 30), Pair("S1-D0-C1", std::nullopt)));
}

TEST(PerPackage, OtherEventsKeepEveryReading) {
  Readings readings = readings_of({{0, ran(10)}, {1, ran(10)}});
  drop_package_duplicates(readings, singles({software_event(0)}),
                          load_topology(generate_machine({.cores = 2})));
  EXPECT_EQ(total_of(readings).value, 20);
}

TEST(PerPackage, MarkerCountsByExistenceAndIsNoEvent) {
  const MemorySysfs tree{{"bus/event_source/devices/p/type", "9"},
                         {"bus/event_source/devices/p/events/e", "config=1"},
                         {"bus/event_source/devices/p/events/e.per-pkg", "0"}};
  EventCatalogue catalogue(tree);
  EXPECT_TRUE(parse_events("p/e/", catalogue)[0].per_package);
  EXPECT_THAT(catalogue.alias_names(*catalogue.pmus("p").at(0)), ElementsAre("e"));
}

TEST(PerPackage, EachDieCounts) {
  ByCpu cells;
  for (int cpu = 0; cpu < 8; ++cpu) cells.emplace_back(cpu, ran(10));
  const MemorySysfs tree = generate_machine({.packages = 2, .dies = 2, .cores = 2});
  EXPECT_EQ(total_of(without_duplicates(readings_of(cells), tree)).value, 40);
}

TEST(PerPackage, ReadingThatNeverRanClaimsNothing) {
  const MemorySysfs tree = generate_machine({.cores = 2});
  EXPECT_EQ(total_of(without_duplicates(readings_of({{0, kNeverRan}, {1, ran(500)}}), tree)),
            (Count{500, 100, 100, 1}));
  EXPECT_EQ(total_of(without_duplicates(readings_of({{0, kNeverRan}, {1, kNeverRan}}), tree)),
            (Count{std::nullopt, 100, 0, 1}));
}

TEST(PerPackage, ReadingOfZeroThatRanClaimsThePackage) {
  const Readings readings = readings_of({{0, ran(0)}, {1, ran(500)}});
  EXPECT_EQ(total_of(without_duplicates(readings, generate_machine({.cores = 2}))).value, 0);
}

TEST(PerPackage, CpuThatWentOfflineYieldsToOneThatSawEverything) {
  const Readings readings = readings_of({{0, {250, 50, 50}}, {1, ran(500)}});
  const MemorySysfs tree = generate_machine({.cores = 2});
  EXPECT_EQ(total_of(without_duplicates(readings, tree, CpuMap::of({0}))).value, 500);
}

TEST(PerPackage, ClaimThatMovesBetweenIntervalsGivesTheTrueDelta) {
  const MemorySysfs tree = generate_machine({.cores = 2});
  const Readings first = readings_of({{0, kNeverRan}, {1, ran(500)}});
  const Readings second = readings_of({{0, {70, 200, 100}}, {1, {570, 200, 200}}});
  const auto between = [&](const Readings& earlier, const Readings& later) {
    return total_of(without_duplicates(readings_between(earlier, later, package_event()), tree));
  };
  EXPECT_EQ(between({}, first).value, 500);
  EXPECT_EQ(between(first, second).value, 70);
}

TEST(PerPackage, SiblingSetsIdentifyPackagesWhoseIdsAreMinusOne) {
  MemorySysfs tree = generate_machine({.packages = 2, .cores = 2});
  ByCpu cells;
  for (int cpu = 0; cpu < 4; ++cpu) {
    const std::string folder = "devices/system/cpu/cpu" + std::to_string(cpu) + "/topology/";
    tree.set(folder + "physical_package_id", "-1");
    tree.set(folder + "die_id", "-1");
    cells.emplace_back(cpu, ran(10));
  }
  EXPECT_EQ(total_of(without_duplicates(readings_of(cells), tree)).value, 20);
}

TEST(Intervals, SnapshotEventTakesNoDelta) {
  const Readings level =
      readings_between(readings_of({{0, ran(900)}}), readings_of({{0, {400, 200, 200}}}),
                       singles({{.name = "occupancy", .snapshot = true}}));
  EXPECT_EQ(total_of(level), (Count{400, 100, 100, 1}));
}

TEST(Intervals, EachHasItsOwnTimesNotTheirAverage) {
  const Readings delta =
      readings_between(readings_of({{0, {10, 600, 100}}}), readings_of({{0, {40, 1200, 400}}}),
                       singles({software_event(0)}));
  EXPECT_EQ(total_of(delta), (Count{60, 600, 300, 1}));
}

TEST(Aggregation, UncoreMaskOf0And8FillsBothSockets) {
  const Topology topology = load_topology(generate_machine({.packages = 2, .cores = 8}));
  EXPECT_THAT(by_unit(readings_of({{0, ran(1)}, {8, ran(2)}}), topology.packages),
              ElementsAre(Pair("S0", 1), Pair("S1", 2)));
}

TEST(Aggregation, RowOfACpuIsLabelledWithItsNumber) {
  EXPECT_THAT(aggregate_by_site({{.cpu = Cpu{4}}, {.cpu = Cpu{7}}, {.thread = 12}}),
              ElementsAre(Aggregate{"CPU4", {0}}, Aggregate{"CPU7", {1}}, Aggregate{"12", {2}}));
}

TEST(Aggregation, EqualCoreIdsInTwoSocketsAreTwoCores) {
  const Topology topology = load_topology(generate_machine({.packages = 2}));
  EXPECT_THAT(by_unit(readings_of({{0, ran(1)}, {1, ran(2)}}), topology.cores),
              ElementsAre(Pair("S0-D0-C0", 1), Pair("S1-D0-C0", 2)));
}

TEST(Aggregation, CpuThatTheTopologyLacksIsNotLost) {
  EXPECT_THAT(by_unit(readings_of({{0, ran(1)}, {5, ran(2)}}),
                      load_topology(generate_machine({})).packages),
              ElementsAre(Pair("S0", 1), Pair("unknown", 2)));
}

TEST(Aggregation, EachCpuIsScaledByItsOwnTimes) {
  const Readings readings = readings_of({{0, {100, 100, 10}}, {1, ran(1)}});
  EXPECT_EQ(total_of(readings).value, 1001);
  EXPECT_EQ(total_of(readings, Scaling::kNone).value, 101);
}

TEST(Aggregation, NeverRanIsNotZeroAndASumNeverWraps) {
  EXPECT_EQ(total_of(readings_of({{0, {5, 100, 0}}})).value, std::nullopt);
  EXPECT_EQ(total_of(readings_of({{0, ran(0)}})).value, 0);
  EXPECT_EQ(total_of(readings_of({{0, ran(UINT64_MAX)}, {1, ran(2)}})).value, UINT64_MAX);
}

TEST(Aggregation, NumberedPmusMergeOnlyInOneScale) {
  const EventList events = singles({{.merge_key = 0},
                                    {.name = "apart"},
                                    {.merge_key = 0},
                                    {.scale = 64, .merge_key = 0},
                                    {.merge_key = 4}});
  EXPECT_THAT(merged_events(events),
              ElementsAre(ElementsAre(0, 2), ElementsAre(1), ElementsAre(3), ElementsAre(4)));
}

}  // namespace
}  // namespace perfrig::harness
