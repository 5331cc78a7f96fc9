// The rules that a machine's sysfs should obey. To add one, declare it here and list it in
// consistency.cpp.
#pragma once

#include <string>
#include <vector>

#include "perfrig/kernel/sysfs.h"
#include "perfrig/topology/sibling_files.h"
#include "perfrig/topology/topology.h"

namespace perfrig::harness::machine_checks {

struct Findings {
  // Whether the machine has the files that the rule is about. If not, nothing has passed.
  bool looked = false;
  // Each names the files that disagree.
  std::vector<std::string> faults;
};

using Rule = Findings(const Sysfs& sysfs, const Topology& topology);

// cpu_rules.cpp
Rule cpu_lists_agree;
Rule every_cpu_is_described;
Rule set_files_agree;
Rule cache_files_agree;
Rule sets_name_online_cpus;
Rule smt_flag_agrees;

// sharing_rules.cpp
Rule siblings_are_symmetric;
Rule siblings_nest;
Rule ids_identify_siblings;
Rule nodes_are_disjoint;
Rule nodes_cover_cpus;
Rule nodes_stay_in_packages;
Rule cache_lists_are_symmetric;
Rule cache_ids_match_lists;
Rule caches_stay_in_packages;
Rule smt_siblings_share_l1;

// pmu_rules.cpp
Rule pmu_masks_are_online;
Rule pmu_masks_cover_packages;
Rule core_pmus_cover_cpus;

// A path as messages give it: "cpu3/topology/core_id", "node1/cpulist", "uncore_imc_0/cpumask".
std::string short_path(std::string_view path);

// "CPU 3", "CPUs 0-3" or "no online CPU". A very long list is cut short.
std::string name_cpus(const CpuMap& cpus);

// "cpu0/topology/thread_siblings_list names CPUs 0,8".
std::string testimony(const Witness& witness, const Unit& unit);

// The same for the unit's first witness.
std::string testimony(const Unit& unit);

struct LevelUnits {
  SiblingLevel level;
  const Units& units;
};

// Cores, clusters, dies and packages.
std::vector<LevelUnits> sibling_levels(const Topology& topology);

}  // namespace perfrig::harness::machine_checks
