// Rules about which CPUs there are, and about their cores, clusters, dies and packages.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "harness/check/machine/rules.h"

namespace perfrig::harness::machine_checks {

Rules cpu_rules;

namespace {

std::vector<std::pair<SiblingLevel, const Units&>> sibling_levels(const Topology& topology) {
  return {{kCoreLevel, topology.cores},
          {kClusterLevel, topology.clusters},
          {kDieLevel, topology.dies},
          {kPackageLevel, topology.packages}};
}

SYSFS_RULE(cpu_rules, "cpu-lists", "online, present and possible CPUs agree") {
  const auto expect_within = [&](const char* inner, const CpuMap& cpus, const char* outer,
                                 const std::optional<CpuMap>& bounds) {
    if (!bounds) return;
    faults.looked = true;
    if (cpus.is_subset_of(*bounds)) return;
    faults.add(fmt::format("cpu/{} has {}, which cpu/{} lacks", inner,
                           name_cpus(subtract(cpus, *bounds)), outer));
  };
  expect_within("online", topology.online, "present", topology.present);
  expect_within(topology.present ? "present" : "online", topology.present.value_or(topology.online),
                "possible", topology.possible);
  const bool listed = !sysfs.read(kCpuFolder + "/online").value_or("").empty();
  for (const int n : listed ? numbered_entries(sysfs, kCpuFolder, "cpu") : std::vector<int>()) {
    const std::optional<int> flag = read_integer(sysfs, cpu_folder(Cpu{n}) + "/online");
    if (!flag) continue;
    faults.looked = true;
    if ((*flag != 0) == topology.online.contains(Cpu{n})) continue;
    faults.add(fmt::format("cpu{}/online is {}, but cpu/online names {}", n, *flag,
                           name_cpus(topology.online)));
  }
  return faults.judge(Result::kFail, "second list of CPUs",
                      "perf -a opens counters on CPUs that are gone, or leaves some out");
}

SYSFS_RULE(cpu_rules, "cpus-described", "every online CPU names its siblings") {
  for (const auto& [level, units] : sibling_levels(topology)) {
    if (units.empty()) continue;
    faults.looked = true;
    std::vector<Cpu> described;
    for (const Unit& unit : units) {
      for (const Witness& witness : unit.witnesses) described.push_back(witness.cpu);
    }
    const CpuMap silent = subtract(topology.online, CpuMap(std::move(described)));
    if (silent.empty()) continue;
    faults.add(fmt::format("topology/{} is missing or empty for online {}", level.sets.front().name,
                           name_cpus(silent)));
  }
  const std::string package_id =
      cpu_folder(topology.online.front()) + "/topology/physical_package_id";
  if (topology.packages.empty() && read_integer(sysfs, package_id) == -1) {
    faults.add(short_path(package_id) + " is -1, and no package set is wider than a core",
               "firmware of POWER and s390 may hide the packages, so their number is unknown, and "
               "perf's #num_packages is not to be trusted");
  }
  return faults.judge(Result::kWarn, "sibling sets",
                      "--per-core and --per-socket have no place for those CPUs' counts");
}

SYSFS_RULE(cpu_rules, "sibling-symmetry",
           "the CPUs of each core, cluster, die and package name the same set") {
  for (const auto& [level, units] : sibling_levels(topology)) faults.expect_symmetric(units);
  return faults.judge(
      Result::kFail, "sibling sets",
      "#num_cores, #num_packages and #core_wide are wrong, and so is every metric that uses them");
}

SYSFS_RULE(cpu_rules, "sibling-nesting", "cores lie in one die, and dies in one package") {
  faults.expect_inside(topology.cores, topology.packages);
  faults.expect_inside(topology.cores, topology.dies);
  faults.expect_inside(topology.dies, topology.packages);
  return faults.judge(Result::kFail, "sets of both cores and packages",
                      "--per-core and --per-die split one unit's counts in two");
}

SYSFS_RULE(cpu_rules, "sibling-ids", "ids tell the same units apart as sets do") {
  const Quirks quirks(sysfs, topology);
  faults.expect_ids_match(sysfs, topology.packages, kPackageLevel.id, nullptr,
                          std::bind_front(&Quirks::of_package_ids, &quirks));
  faults.expect_ids_match(sysfs, topology.dies, kDieLevel.id, &topology.packages,
                          std::bind_front(&Quirks::of_die_ids, &quirks));
  faults.expect_ids_match(sysfs, topology.cores, kCoreLevel.id, &dies_or_packages(topology),
                          std::bind_front(&Quirks::of_core_ids, &quirks));
  return faults.judge(
      Result::kWarn, "core or package ids",
      "perf goes by ids, so --per-core, --per-die and --per-socket merge or split these units");
}

SYSFS_RULE(cpu_rules, "lists-and-masks", "files that spell one set agree") {
  SetReader reader(sysfs, topology.online);
  for (const auto& [level, units] : sibling_levels(topology)) {
    faults.expect_one_set(reader, units, level.sets);
  }
  faults.expect_one_set(reader, topology.nodes, kNodeFiles);
  return faults.judge(Result::kFail, "set in two files",
                      "tools that read different files add up different CPUs");
}

SYSFS_RULE(cpu_rules, "offline-siblings", "sets name only online CPUs") {
  SetReader reader(sysfs, topology.online);
  std::set<const CpuMap*> told;
  // Not nodes or caches: an offline CPU in those changes none of perf's numbers.
  for (const auto& [level, units] : sibling_levels(topology)) {
    const Quirk quirk = &units == &topology.cores ? ""
                                                  : "some kernels keep offline CPUs in sets wider "
                                                    "than a core, and perf only counts those sets";
    for_each_spelling(reader, units, level.sets, [&](const std::vector<NamedSet>& sets) {
      faults.looked = true;
      const NamedSet& set = sets.front();
      if (!set.names_offline || !told.insert(set.cpus).second) return;
      faults.add(fmt::format("{} names offline CPUs beside online {}", short_path(set.path),
                             name_cpus(*set.cpus)),
                 quirk);
    });
  }
  return faults.judge(
      Result::kWarn, "sibling sets",
      "perf takes the offline CPUs for siblings, so #smt_on and #core_wide may be wrong");
}

SYSFS_RULE(cpu_rules, "smt-flag", "cpu/smt/active agrees with the cores") {
  faults.looked = topology.smt_active && topology.cores.known();
  if (faults.looked && smt_on(topology) != topology.smt_active) {
    const Unit& widest = *std::ranges::max_element(
        topology.cores, {}, [](const Unit& core) { return core.cpus.size(); });
    faults.add(fmt::format("cpu/smt/active is {:d}, but {}, and no core has more",
                           *topology.smt_active, quote_set(widest)),
               *topology.smt_active ? "" : Quirks(sysfs, topology).of_inactive_smt());
  }
  return faults.judge(
      Result::kWarn, "cpu/smt/active beside sibling sets",
      "perf takes #smt_on from the flag, so metrics use the wrong formula for core clocks");
}

}  // namespace

}  // namespace perfrig::harness::machine_checks
