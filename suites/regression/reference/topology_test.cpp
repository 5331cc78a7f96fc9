// Online CPUs, SMT, core_wide and caches.
#include "perfrig/topology/topology.h"

#include "harness/snapshots/generator.h"
#include "harness/snapshots/snapshot.h"
#include "perfrig/topology/cpu_files.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

TEST(CpuMaps, MergeIsSetUnion) {
  EXPECT_EQ(merge(CpuMap::parse("4,2,1"), CpuMap::parse("4,5,7")).to_string(), "1-2,4-5,7");
  EXPECT_EQ(merge(CpuMap::parse("3,3"), {}).to_string(), "3");
}

TEST(OnlineCpus, AreThoseListedNotThePossibleOrTheFirstFew) {
  const MemorySysfs tree{{"devices/system/cpu/online", "0-11,16-27"},
                         {"devices/system/cpu/possible", "0-127"}};
  EXPECT_EQ(online_cpus(tree).to_string(), "0-11,16-27");
}

TEST(OnlineCpus, Cpu0WithoutAnOnlineFileIsOnline) {
  const MemorySysfs tree{{"devices/system/cpu/cpu0/topology/core_id", "0"},
                         {"devices/system/cpu/cpu1/online", "0"},
                         {"devices/system/cpu/cpu2/online", "1"}};
  EXPECT_EQ(online_cpus(tree).to_string(), "0,2");
}

TEST(Smt, SiblingsInDifferentMaskWordsAreSeen) {
  MemorySysfs tree = generate_machine({.cores = 128, .threads = 2, .masks = true});
  tree.remove("devices/system/cpu/smt");
  const Topology topology = load_topology(tree);
  EXPECT_EQ(topology.cores[0].cpus, CpuMap::of({0, 128}));
  EXPECT_EQ(smt_on(topology), true);
}

TEST(CoreWide, IsFalseUnlessSystemWide) {
  EXPECT_EQ(core_wide(load_topology(generate_machine({.cores = 2})), false, {}), false);
}

TEST(CoreWide, IsTrueWithoutSmtOrWithoutAList) {
  EXPECT_EQ(core_wide(load_topology(generate_machine({.cores = 2})), true, CpuMap::of({0})), true);
  EXPECT_EQ(core_wide(load_topology(generate_machine({.threads = 2})), true, {}), true);
}

TEST(CoreWide, NeedsEachCoreWhollyInsideOrOutsideTheList) {
  const Topology topology = load_topology(generate_machine({.cores = 2, .threads = 2}));
  EXPECT_EQ(core_wide(topology, true, CpuMap::of({0, 2})), true);
  EXPECT_EQ(core_wide(topology, true, CpuMap::of({0, 1})), false);
  EXPECT_EQ(core_wide(topology, true, CpuMap::of({0, 2, 3})), false);
}

TEST(Caches, EightForTwoCpusAreNotTooMany) {
  const auto tree = open_snapshot(source_path("fixtures/machines/kvm-guest.snapshot"));
  EXPECT_EQ(cache_count(load_topology(*tree)), 8);
}

TEST(Caches, AreTheSameWhenLevelTypeAndSharersAre) {
  EXPECT_EQ(cache_count(load_topology(generate_machine({.cores = 2, .threads = 2}))), 7);
}

}  // namespace
}  // namespace perfrig::harness
