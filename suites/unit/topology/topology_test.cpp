#include "perfrig/topology/topology.h"

#include <algorithm>

#include "harness/snapshots/generator.h"
#include "harness/snapshots/snapshot.h"
#include "perfrig/support/error.h"
#include "perfrig/topology/cpu_files.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string cpu_file(int cpu, const std::string& name) { return cpu_folder(Cpu{cpu}) + "/" + name; }

std::vector<std::string> labels_of(const Units& units) {
  std::vector<std::string> labels;
  for (const Unit& unit : units) labels.push_back(unit.label);
  return labels;
}

Topology fixture_topology(const std::string& name) {
  return load_topology(*open_snapshot(source_path("fixtures/machines/" + name + ".snapshot")));
}

// Counts what is asked of a tree.
class MeteredSysfs final : public Sysfs {
 public:
  explicit MeteredSysfs(const Sysfs& inner) : inner_(inner) {}
  std::optional<std::string> read(std::string_view path) const override {
    ++calls;
    return inner_.read(path);
  }
  std::vector<std::string> list(std::string_view path) const override {
    ++calls;
    return inner_.list(path);
  }
  mutable std::size_t calls = 0;

 private:
  const Sysfs& inner_;
};

TEST(CpuMask, HasAnyWidthAndLetterCase) {
  EXPECT_EQ(parse_cpu_mask("f"), CpuMap::parse("0-3"));
  EXPECT_EQ(parse_cpu_mask("1,000000A0"), CpuMap::of({5, 7, 32}));
  EXPECT_EQ(parse_cpu_mask("0000000100000001,00000000"), CpuMap::of({32, 64}));
  EXPECT_EQ(parse_cpu_mask("1,1"), CpuMap::of({0, 32}));
  std::string wide = "80000000";
  for (int word = 1; word < 128; ++word) wide += ",00000000";
  EXPECT_EQ(parse_cpu_mask(wide), CpuMap::of({4095}));
  EXPECT_TRUE(parse_cpu_mask("").empty());
}

TEST(CpuMask, RefusesOtherCharactersAndEndlessWidth) {
  EXPECT_THROW(parse_cpu_mask("0-3"), ParseError);
  EXPECT_THROW(parse_cpu_mask("1" + std::string(40'000, ',')), ParseError);
}

TEST(OnlineCpus, CostOneRead) {
  const MemorySysfs tree = generate_machine({.cores = 8, .offline = CpuMap::of({0, 5})});
  const MeteredSysfs metered(tree);
  EXPECT_EQ(online_cpus(metered).to_string(), "1-4,6-7");
  EXPECT_EQ(metered.calls, 1U);
}

TEST(OnlineCpus, WithoutTheListAreTheFoldersNotMarkedOffline) {
  const MemorySysfs tree{{cpu_file(0, "uevent"), ""},
                         {cpu_file(1, "online"), "0"},
                         {cpu_file(10, "online"), "1"},
                         {kCpuFolder + "/cpufreq/boost", "1"}};
  EXPECT_EQ(online_cpus(tree), CpuMap::of({0, 10}));
}

TEST(OnlineCpus, NoneOrADamagedListIsAnErrorThatNamesTheFile) {
  EXPECT_THROW(online_cpus(MemorySysfs()), InputError);
  EXPECT_THAT(message_of<InputError>([] {
                online_cpus(MemorySysfs{{kCpuFolder + "/online", "0-x"}});
              }),
              HasSubstr("sys/devices/system/cpu/online"));
}

TEST(Topology, MasksAndListsGiveTheSameUnits) {
  MachineShape shape{.packages = 3, .dies = 2, .cores = 6, .threads = 2};
  const Topology listed = load_topology(generate_machine(shape));
  shape.masks = true;
  const Topology masked = load_topology(generate_machine(shape));
  for (const auto kind :
       {&Topology::cores, &Topology::dies, &Topology::packages, &Topology::nodes}) {
    EXPECT_TRUE(std::ranges::equal(listed.*kind, masked.*kind, {}, &Unit::cpus, &Unit::cpus));
  }
  EXPECT_EQ(masked.cores.count(), 36U);
  EXPECT_EQ(cache_count(masked), 36U * 3 + 6);
}

TEST(Topology, LabelsAreThoseThatPerfPrints) {
  const Topology topology = fixture_topology("two-dies");
  EXPECT_THAT(labels_of(topology.dies), ElementsAre("S0-D0", "S0-D1", "S1-D0", "S1-D1"));
  EXPECT_EQ(topology.cores.find(Cpu{7})->label, "S1-D1-C1");
  EXPECT_EQ(topology.nodes.find(Cpu{2})->label, "N1");
  EXPECT_EQ(topology.cache_levels.back().caches.find(Cpu{4})->label, "S1-D0-L3-ID2");
  EXPECT_EQ(topology.cores.find(Cpu{8}), nullptr);
  EXPECT_EQ(&dies_or_packages(topology), &topology.dies);
}

TEST(Topology, RepeatedCoreIdsAreStillDistinctCoresWithDistinctLabels) {
  MemorySysfs tree = generate_machine({.cores = 2});
  tree.set(cpu_file(0, "topology/core_id"), "7");
  tree.set(cpu_file(1, "topology/core_id"), "7");
  EXPECT_THAT(labels_of(load_topology(tree).cores), ElementsAre("S0-D0-C0", "S0-D0-C1"));
}

TEST(Topology, PackagesWhoseIdsAreMinusOneAreToldApartByTheirSets) {
  const Topology topology = fixture_topology("smt8");
  EXPECT_THAT(labels_of(topology.packages), ElementsAre("S0", "S1"));
  EXPECT_EQ(topology.packages[0].id, std::nullopt);
  EXPECT_EQ(&dies_or_packages(topology), &topology.packages);
  EXPECT_THAT(labels_of(topology.nodes), ElementsAre("N0", "N8", "N255"));
}

TEST(Topology, ADieIdOfMinusOneIsNoDie) {
  MemorySysfs tree = generate_machine({.cores = 2});
  for (const int cpu : {0, 1}) {
    tree.set(cpu_file(cpu, "topology/die_id"), "-1");
    tree.set(cpu_file(cpu, "topology/die_cpus_list"), std::to_string(cpu));
    tree.set(cpu_file(cpu, "topology/physical_package_id"), "8442");
  }
  const Topology topology = load_topology(tree);
  EXPECT_EQ(topology.dies.count(), std::nullopt);
  EXPECT_EQ(topology.cores[1].label, "S8442-D0-C1");
}

TEST(Topology, OfflineCpusInSetsAreLeftOut) {
  MemorySysfs tree = generate_machine({.cores = 2, .threads = 2});
  tree.set(kCpuFolder + "/online", "2-3");
  const Topology topology = load_topology(tree);
  EXPECT_EQ(topology.cores[0].cpus, CpuMap::of({2}));
  EXPECT_EQ(smt_on(topology), false);
}

TEST(Topology, SiblingsInDifferentMaskWordsAreSmt) {
  EXPECT_EQ(smt_on(load_topology(generate_machine({.cores = 128, .threads = 2, .masks = true}))),
            true);
}

TEST(Topology, WhatIsNotStatedIsUnknown) {
  const Topology topology = load_topology(
      MemorySysfs{{kCpuFolder + "/online", "0-1"}, {cpu_file(0, "topology/core_id"), "0"}});
  for (const Units* units : {&topology.cores, &topology.clusters, &topology.dies,
                             &topology.packages, &topology.nodes, &topology.core_types}) {
    EXPECT_EQ(units->count(), std::nullopt);
  }
  EXPECT_EQ(topology.present, std::nullopt);
  EXPECT_EQ(cache_count(topology), std::nullopt);
  EXPECT_EQ(smt_on(topology), std::nullopt);
  EXPECT_EQ(core_wide(topology, true, CpuMap::of({0})), std::nullopt);
  EXPECT_EQ(core_wide(topology, true, CpuMap::of({0, 1})), true);
}

TEST(Topology, OneSilentCpuMakesTheCountUnknown) {
  MemorySysfs tree = generate_machine({.cores = 3});
  tree.remove(cpu_file(2, "topology"));
  const Topology topology = load_topology(tree);
  EXPECT_EQ(topology.cores.count(), std::nullopt);
  EXPECT_EQ(topology.packages.count(), 1U);
}

TEST(Topology, ACacheNeedsItsSharersButNotItsSize) {
  MemorySysfs tree = generate_machine({});
  tree.remove(cpu_file(0, "cache/index0/size"));
  tree.set(cpu_file(0, "cache/index1/size"), "large");
  tree.set(cpu_file(0, "cache/index2/size"), "2 MB");
  const Topology topology = load_topology(tree);
  EXPECT_EQ(cache_count(topology), 4U);
  EXPECT_THAT(topology.cache_levels[0].sizes, ElementsAre(std::nullopt));
  EXPECT_THAT(topology.cache_levels[1].sizes, ElementsAre(std::nullopt));
  EXPECT_THAT(topology.cache_levels[2].sizes, ElementsAre(2U << 20));
  tree.set(cpu_file(0, "cache/index3/shared_cpu_list"), "");
  EXPECT_EQ(cache_count(load_topology(tree)), std::nullopt);
}

TEST(Topology, WithoutTheNodeFolderCpusStillKnowTheirNodes) {
  MemorySysfs tree = generate_machine({.packages = 2});
  tree.remove(kNodeFolder);
  tree.link(cpu_file(0, "node0"), "../../node/node0");
  tree.link(cpu_file(1, "node3"), "../../node/node3");
  const Topology topology = load_topology(tree);
  EXPECT_EQ(topology.nodes.find(Cpu{1})->label, "N3");
  EXPECT_EQ(topology.nodes.count(), std::nullopt);
}

TEST(Topology, NodesWithoutListsTakeTheirCpusFromTheLinks) {
  MemorySysfs tree = generate_machine({.packages = 2});
  tree.remove(kNodeFolder);
  for (const char* node : {"/node0", "/node1", "/node2"}) tree.add_folder(kNodeFolder + node);
  tree.link(cpu_file(0, "node0"), "../../node/node0");
  tree.link(cpu_file(1, "node2"), "../../node/node2");
  const Topology topology = load_topology(tree);
  EXPECT_EQ(topology.nodes.count(), 3U);
  ASSERT_NE(topology.nodes.find(Cpu{1}), nullptr);
  EXPECT_EQ(topology.nodes.find(Cpu{1})->label, "N2");
}

TEST(Topology, CachesAreNotCountedFromPartOfADump) {
  MemorySysfs cut = generate_machine({.cores = 2});
  cut.remove(cpu_file(1, "cache"));
  EXPECT_EQ(cache_count(load_topology(cut)), 4U);
  cut.remove(cpu_folder(Cpu{1}));
  EXPECT_EQ(cache_count(load_topology(cut)), std::nullopt);

  MemorySysfs untyped = generate_machine({});
  untyped.remove(cpu_file(0, "cache/index0/type"));
  EXPECT_EQ(cache_count(load_topology(untyped)), 4U);
  untyped.remove(cpu_file(0, "cache/index1/type"));
  EXPECT_EQ(cache_count(load_topology(untyped)), std::nullopt);
}

TEST(CoreTypes, ComeFromPmusOrElseModelsOrElseUnequalCapacities) {
  EXPECT_THAT(labels_of(fixture_topology("hybrid").core_types),
              ElementsAre("cpu_core", "cpu_atom"));
  MemorySysfs tree = generate_machine({.cores = 2});
  tree.set(cpu_file(0, "cpu_capacity"), "1024");
  tree.set(cpu_file(1, "cpu_capacity"), "1024");
  EXPECT_FALSE(load_topology(tree).core_types.known());
  tree.set(cpu_file(0, "cpufreq/base_frequency"), "1900000");
  tree.set(cpu_file(1, "cpufreq/base_frequency"), "1400000");
  EXPECT_EQ(load_topology(tree).core_types.count(), 2U);
  tree.set(cpu_file(1, "cpu_capacity"), "446");
  EXPECT_THAT(labels_of(load_topology(tree).core_types),
              ElementsAre("capacity 1024", "capacity 446"));
  tree.set(kPmuFolder + "/armv8_pmuv3_0/cpus", "0-1");
  tree.set(cpu_file(0, "regs/identification/midr_el1"), "0xd08");
  tree.set(cpu_file(1, "regs/identification/midr_el1"), "0xd03");
  EXPECT_THAT(labels_of(load_topology(tree).core_types), ElementsAre("MIDR 0xd08", "MIDR 0xd03"));
}

TEST(Topology, RefusesSetsThatTogetherWouldExhaustMemory) {
  MemorySysfs tree = generate_machine({.cores = 16});
  for (int cpu = 0; cpu < 16; ++cpu) {
    tree.set(cpu_file(cpu, "topology/core_siblings_list"), std::to_string(cpu) + "-1000000");
  }
  EXPECT_THAT(message_of<InputError>([&] { load_topology(tree); }), HasSubstr("limit"));
}

TEST(Topology, TenTimesTheCpusTakeTenTimesTheReads) {
  const auto calls = [](int cores) {
    const MemorySysfs tree = generate_machine({.packages = 2, .cores = cores, .threads = 2});
    const MeteredSysfs metered(tree);
    EXPECT_EQ(load_topology(metered).cores.count(), 2 * static_cast<std::size_t>(cores));
    return metered.calls;
  };
  EXPECT_LE(calls(200), 10 * calls(20));
}

// The definition, from the shape alone: no CPU that is counted has a sibling that is not.
bool core_wide_by_brute_force(const MachineShape& shape, const CpuMap& online, const CpuMap& list) {
  const auto core_of = [&](Cpu cpu) {
    return shape.adjacent_threads ? number(cpu) / shape.threads
                                  : number(cpu) % (shape.packages * shape.dies * shape.cores);
  };
  for (const Cpu a : online) {
    for (const Cpu b : online) {
      if (core_of(a) == core_of(b) && list.contains(a) && !list.contains(b)) return false;
    }
  }
  return true;
}

TEST(CoreWide, EqualsItsDefinitionForEverySubsetOfSmallMachines) {
  const std::vector<MachineShape> shapes{
      {.cores = 4},
      {.packages = 2, .cores = 2, .threads = 2},
      {.dies = 2, .threads = 4, .adjacent_threads = true, .masks = true},
      {.threads = 8},
      {.cores = 3, .threads = 3, .offline = CpuMap::of({0, 4, 7})},
      {.cores = 2, .threads = 2, .offline = CpuMap::of({2, 3})}};
  for (const MachineShape& shape : shapes) {
    const Topology topology = load_topology(generate_machine(shape));
    EXPECT_EQ(core_wide(topology, true, std::nullopt), true);
    EXPECT_EQ(core_wide(topology, false, std::nullopt), false);
    for (unsigned subset = 0; subset < 1U << topology.present->size(); ++subset) {
      std::vector<Cpu> cpus;
      for (const Cpu cpu : *topology.present) {
        if ((subset >> number(cpu) & 1) != 0) cpus.push_back(cpu);
      }
      const CpuMap list(cpus);
      ASSERT_EQ(core_wide(topology, true, list),
                core_wide_by_brute_force(shape, topology.online, list))
          << list.to_string() << " of " << topology.online.to_string();
      ASSERT_EQ(core_wide(topology, false, list), false);
    }
  }
}

}  // namespace
}  // namespace perfrig::harness
