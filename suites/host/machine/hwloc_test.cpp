// hwloc as a second opinion on this machine's topology.
#include <set>

#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"
#include "perfrig/topology/topology.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

std::set<std::string> hwloc_sets(const std::string& type) {
  const Finished finished =
      run_command({.arguments = {"lstopo-no-graphics", "--disallowed", "--no-io", "--taskset",
                                 "--cpuset-only", "--only", type}});
  EXPECT_TRUE(finished.ok()) << finished.err;
  std::set<std::string> sets;
  for (const std::string_view mask : words(finished.out)) {
    sets.insert(parse_cpu_mask(mask.substr(2)).to_string());
  }
  return sets;
}

std::set<std::string> our_sets(const Units& units) {
  std::set<std::string> sets;
  for (const Unit& unit : units) {
    // hwloc gives a node without CPUs those of its neighbours.
    if (!unit.cpus.empty()) sets.insert(unit.cpus.to_string());
  }
  return sets;
}

TEST(HostTopology, EqualsHwlocs) {
  SKIP_WITHOUT_PROGRAM("lstopo-no-graphics");
  const Topology topology = load_topology(FolderSysfs("/sys"));
  EXPECT_EQ(hwloc_sets("machine"), std::set{topology.online.to_string()});
  EXPECT_EQ(hwloc_sets("core"), our_sets(topology.cores));
  EXPECT_EQ(hwloc_sets("package"), our_sets(topology.packages));
  // hwloc leaves out dies that are whole packages, and makes up a node where there is none.
  if (topology.dies.size() > topology.packages.size()) {
    EXPECT_EQ(hwloc_sets("die"), our_sets(topology.dies));
  }
  EXPECT_THAT(hwloc_sets("numanode"), ::testing::IsSupersetOf(our_sets(topology.nodes)));
  EXPECT_EQ(hwloc_sets("l1dcache").empty(), topology.cache_levels.empty());
  for (const CacheLevel& level : topology.cache_levels) {
    EXPECT_EQ(hwloc_sets(level.name() + "cache"), our_sets(level.caches)) << level.name();
  }
}

}  // namespace
}  // namespace perfrig::harness
