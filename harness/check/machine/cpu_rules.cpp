// Rules about which CPUs there are, and about files that state one thing twice.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/check/machine/rules.h"
#include "perfrig/topology/set_reader.h"

namespace perfrig::harness::machine_checks {
namespace {

// Calls visit(sets) for each folder that names one of `units`, with what each of its files says.
template <typename Visit>
void for_each_spelling(SetReader& reader, const Units& units, std::span<const SetFile> files,
                       Visit visit) {
  for (const Unit& unit : units) {
    for (const Witness& witness : unit.witnesses) {
      const std::string folder = witness.path.substr(0, witness.path.rfind('/'));
      std::vector<NamedSet> sets;
      for (const SetFile& file : files) {
        // Collectors leave a file empty when they cannot read it, and that says nothing.
        std::optional<NamedSet> set = reader.read(folder, file);
        if (set && !set->cpus->empty()) sets.push_back(*std::move(set));
      }
      if (!sets.empty()) visit(sets);
    }
  }
}

void expect_one_set(SetReader& reader, const Units& units, std::span<const SetFile> files,
                    Findings& findings) {
  for_each_spelling(reader, units, files, [&](const std::vector<NamedSet>& sets) {
    findings.looked = findings.looked || sets.size() > 1;
    const NamedSet& first = sets.front();
    const auto other =
        std::ranges::find_if(sets, [&](const NamedSet& set) { return set.cpus != first.cpus; });
    if (other == sets.end()) return;
    findings.faults.push_back(fmt::format("{} names {}, but {} names {}", short_path(first.path),
                                          name_cpus(*first.cpus), short_path(other->path),
                                          name_cpus(*other->cpus)));
  });
}

}  // namespace

Findings cpu_lists_agree(const Sysfs& sysfs, const Topology& topology) {
  Findings findings;
  const auto expect_within = [&](const char* inner, const CpuMap& cpus, const char* outer,
                                 const std::optional<CpuMap>& bounds) {
    if (!bounds) return;
    findings.looked = true;
    if (cpus.is_subset_of(*bounds)) return;
    findings.faults.push_back(fmt::format("cpu/{} has {}, which cpu/{} lacks", inner,
                                          name_cpus(subtract(cpus, *bounds)), outer));
  };
  expect_within("online", topology.online, "present", topology.present);
  expect_within(topology.present ? "present" : "online", topology.present.value_or(topology.online),
                "possible", topology.possible);
  if (sysfs.read(kCpuFolder + "/online").value_or("").empty()) return findings;
  for (const int n : numbered_entries(sysfs, kCpuFolder, "cpu")) {
    const std::optional<int> flag = read_integer(sysfs, cpu_folder(Cpu{n}) + "/online");
    if (!flag) continue;
    findings.looked = true;
    if ((*flag != 0) == topology.online.contains(Cpu{n})) continue;
    findings.faults.push_back(fmt::format("cpu{}/online is {}, but cpu/online names {}", n, *flag,
                                          name_cpus(topology.online)));
  }
  return findings;
}

Findings every_cpu_is_described(const Sysfs& /*sysfs*/, const Topology& topology) {
  Findings findings;
  for (const auto& [level, units] : sibling_levels(topology)) {
    if (units.empty()) continue;
    findings.looked = true;
    std::vector<Cpu> described;
    for (const Unit& unit : units) {
      for (const Witness& witness : unit.witnesses) described.push_back(witness.cpu);
    }
    const CpuMap silent = subtract(topology.online, CpuMap(std::move(described)));
    if (silent.empty()) continue;
    findings.faults.push_back(fmt::format("topology/{} is missing or empty for online {}",
                                          level.sets.front().name, name_cpus(silent)));
  }
  return findings;
}

Findings set_files_agree(const Sysfs& sysfs, const Topology& topology) {
  Findings findings;
  SetReader reader(sysfs, topology.online);
  for (const auto& [level, units] : sibling_levels(topology)) {
    expect_one_set(reader, units, level.sets, findings);
  }
  expect_one_set(reader, topology.nodes, kNodeFiles, findings);
  return findings;
}

Findings cache_files_agree(const Sysfs& sysfs, const Topology& topology) {
  Findings findings;
  SetReader reader(sysfs, topology.online);
  for (const CacheLevel& level : topology.cache_levels) {
    expect_one_set(reader, level.caches, kCacheFiles, findings);
  }
  return findings;
}

Findings sets_name_online_cpus(const Sysfs& sysfs, const Topology& topology) {
  Findings findings;
  SetReader reader(sysfs, topology.online);
  std::set<const CpuMap*> told;
  const auto expect_online = [&](const std::vector<NamedSet>& sets) {
    findings.looked = true;
    const NamedSet& set = sets.front();
    if (!set.names_offline || !told.insert(set.cpus).second) return;
    findings.faults.push_back(fmt::format("{} names offline CPUs beside online {}",
                                          short_path(set.path), name_cpus(*set.cpus)));
  };
  // Not nodes or caches: an offline CPU in those changes none of perf's numbers.
  for (const auto& [level, units] : sibling_levels(topology)) {
    for_each_spelling(reader, units, level.sets, expect_online);
  }
  return findings;
}

Findings smt_flag_agrees(const Sysfs& /*sysfs*/, const Topology& topology) {
  if (!topology.smt_active || !topology.cores.known()) return {};
  if (smt_on(topology) == topology.smt_active) return {true};
  const Unit& widest = *std::ranges::max_element(topology.cores, {},
                                                 [](const Unit& core) { return core.cpus.size(); });
  return {true,
          {fmt::format("cpu/smt/active is {:d}, but {}, and no core has more", *topology.smt_active,
                       testimony(widest))}};
}

}  // namespace perfrig::harness::machine_checks
