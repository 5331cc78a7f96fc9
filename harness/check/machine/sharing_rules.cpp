// Rules about what CPUs share: cores, dies, packages, nodes and caches.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "harness/check/machine/rules.h"

namespace perfrig::harness::machine_checks {
namespace {

// A CPU's set must have the CPU, and every other CPU in it must name the same set.
void expect_symmetric(const Units& units, Findings& findings) {
  std::unordered_map<Cpu, std::pair<const Unit*, const Witness*>> claims;
  for (const Unit& unit : units) {
    findings.looked = true;
    for (const Witness& witness : unit.witnesses) {
      claims.emplace(witness.cpu, std::pair(&unit, &witness));
      if (unit.cpus.contains(witness.cpu)) continue;
      findings.faults.push_back(testimony(witness, unit) + ", and leaves out its own CPU");
    }
  }
  for (const Unit& unit : units) {
    // One line for each set that contradicts this one, however many CPUs name it.
    std::vector<const Unit*> told{&unit};
    for (const Cpu cpu : unit.cpus) {
      const auto claim = claims.find(cpu);
      if (claim == claims.end() ||
          std::ranges::binary_search(unit.witnesses, cpu, {}, &Witness::cpu)) {
        continue;
      }
      const auto [other, witness] = claim->second;
      if (std::ranges::find(told, other) != told.end()) continue;
      told.push_back(other);
      findings.faults.push_back(testimony(unit) + ", but " + testimony(*witness, *other));
    }
  }
}

// Each of `inner` must lie within one of `outer`.
void expect_inside(const Units& inner, const Units& outer, Findings& findings) {
  for (const Unit& unit : inner) {
    const Unit* home = nullptr;
    for (const Cpu cpu : unit.cpus) {
      if (home == nullptr) home = outer.find(cpu);
    }
    if (home == nullptr) continue;
    findings.looked = true;
    const auto strays = [&](Cpu cpu) { return !home->cpus.contains(cpu) && outer.find(cpu); };
    if (std::ranges::any_of(unit.cpus, strays)) {
      findings.faults.push_back(testimony(unit) + ", but " + testimony(*home));
    }
  }
}

struct IdClaim {
  std::string path;
  const Unit* unit;
};

// The CPUs of a unit must give it one id, which no other unit of the same `scope` has.
template <typename Scope>
void expect_ids_match(const Sysfs& sysfs, const Units& units, std::string_view id_file, Scope scope,
                      Findings& findings) {
  std::map<std::pair<std::optional<std::size_t>, int>, IdClaim> owners;
  for (const Unit& unit : units) {
    std::optional<std::pair<int, std::string>> first;
    for (const Witness& witness : unit.witnesses) {
      std::string path = witness.path.substr(0, witness.path.rfind('/') + 1).append(id_file);
      const std::optional<int> id = read_integer(sysfs, path);
      if (!id || *id < 0 || (first && first->first == *id)) continue;
      findings.looked = true;
      if (first) {
        findings.faults.push_back(fmt::format("{} is {} and {} is {}, but {}",
                                              short_path(first->second), first->first,
                                              short_path(path), *id, testimony(unit)));
        break;
      }
      first = {*id, path};
      const auto [owner, added] =
          owners.try_emplace({scope(witness.cpu), *id}, IdClaim{path, &unit});
      if (added) continue;
      findings.faults.push_back(fmt::format("{} and {} are both {}, but {} and {}",
                                            short_path(owner->second.path), short_path(path), *id,
                                            testimony(*owner->second.unit), testimony(unit)));
    }
  }
}

std::optional<std::size_t> whole_machine(Cpu /*cpu*/) { return std::nullopt; }

}  // namespace

Findings siblings_are_symmetric(const Sysfs& /*sysfs*/, const Topology& topology) {
  Findings findings;
  for (const auto& [level, units] : sibling_levels(topology)) expect_symmetric(units, findings);
  return findings;
}

Findings siblings_nest(const Sysfs& /*sysfs*/, const Topology& topology) {
  Findings findings;
  expect_inside(topology.cores, topology.packages, findings);
  expect_inside(topology.cores, topology.dies, findings);
  expect_inside(topology.dies, topology.packages, findings);
  return findings;
}

Findings ids_identify_siblings(const Sysfs& sysfs, const Topology& topology) {
  Findings findings;
  const auto package = [&](Cpu cpu) { return topology.packages.index_of(cpu); };
  const auto die = [&](Cpu cpu) { return dies_or_packages(topology).index_of(cpu); };
  expect_ids_match(sysfs, topology.packages, kPackageLevel.id, whole_machine, findings);
  expect_ids_match(sysfs, topology.dies, kDieLevel.id, package, findings);
  expect_ids_match(sysfs, topology.cores, kCoreLevel.id, die, findings);
  return findings;
}

Findings nodes_are_disjoint(const Sysfs& /*sysfs*/, const Topology& topology) {
  Findings findings;
  std::unordered_map<Cpu, const Unit*> homes;
  for (const Unit& node : topology.nodes) {
    std::vector<const Unit*> told;
    for (const Cpu cpu : node.cpus) {
      findings.looked = true;
      const auto [home, added] = homes.emplace(cpu, &node);
      if (added || std::ranges::find(told, home->second) != told.end()) continue;
      told.push_back(home->second);
      findings.faults.push_back(testimony(*home->second) + ", and " + testimony(node));
    }
  }
  return findings;
}

Findings nodes_cover_cpus(const Sysfs& /*sysfs*/, const Topology& topology) {
  std::vector<Cpu> homeless;
  for (const Cpu cpu : topology.online) {
    if (topology.nodes.find(cpu) == nullptr) homeless.push_back(cpu);
  }
  if (homeless.size() == topology.online.size()) return {};
  Findings findings{true};
  if (!homeless.empty()) {
    findings.faults.push_back("no node's cpulist or cpumap has online " +
                              name_cpus(CpuMap(homeless)));
  }
  expect_inside(topology.cores, topology.nodes, findings);
  return findings;
}

Findings nodes_stay_in_packages(const Sysfs& /*sysfs*/, const Topology& topology) {
  Findings findings;
  expect_inside(topology.nodes, topology.packages, findings);
  return findings;
}

Findings cache_lists_are_symmetric(const Sysfs& /*sysfs*/, const Topology& topology) {
  Findings findings;
  for (const CacheLevel& level : topology.cache_levels) {
    // Caches whose level is not stated are no one kind, and so cannot contradict each other.
    if (level.level) expect_symmetric(level.caches, findings);
  }
  return findings;
}

Findings cache_ids_match_lists(const Sysfs& sysfs, const Topology& topology) {
  Findings findings;
  for (const CacheLevel& level : topology.cache_levels) {
    if (level.level) expect_ids_match(sysfs, level.caches, "id", whole_machine, findings);
  }
  return findings;
}

Findings caches_stay_in_packages(const Sysfs& /*sysfs*/, const Topology& topology) {
  Findings findings;
  for (const CacheLevel& level : topology.cache_levels) {
    expect_inside(level.caches, topology.packages, findings);
  }
  return findings;
}

Findings smt_siblings_share_l1(const Sysfs& /*sysfs*/, const Topology& topology) {
  Findings findings;
  for (const CacheLevel& level : topology.cache_levels) {
    if (level.level == 1) expect_inside(topology.cores, level.caches, findings);
  }
  return findings;
}

}  // namespace perfrig::harness::machine_checks
