#include "harness/snapshots/machine.h"

#include <fmt/format.h>

#include "harness/snapshots/platform_facts.h"
#include "harness/snapshots/pmu_summary.h"
#include "harness/snapshots/snapshot.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness {
namespace {

std::optional<int> summary_count(std::optional<std::size_t> count) {
  return count ? std::optional(static_cast<int>(*count)) : std::nullopt;
}

std::optional<std::string> summary_list(const std::optional<CpuMap>& cpus) {
  return cpus ? std::optional(cpus->to_string()) : std::nullopt;
}

std::vector<MachineUnit> summary_units(const Topology& topology) {
  std::vector<MachineUnit> all;
  const auto add = [&](const std::string& kind, const Units& units) {
    for (const Unit& unit : units) all.push_back({kind, unit.label, unit.cpus.to_string()});
  };
  add("package", topology.packages);
  add("die", topology.dies);
  add("node", topology.nodes);
  add("cluster", topology.clusters);
  add("core", topology.cores);
  add("core type", topology.core_types);
  for (const CacheLevel& level : topology.cache_levels) {
    std::size_t place = all.size();
    add(level.name(), level.caches);
    for (const std::optional<std::uint64_t>& size : level.sizes) all[place++].bytes = size;
  }
  return all;
}

}  // namespace

RequestedCpus requested_cpus(const CpuScope& scope, const Machine& machine) {
  if (!scope.list) return {};
  const std::string& list = *scope.list;
  const CpuMap& online = machine.topology.online;
  const CpuMap cpus = CpuMap::parse(list);
  const CpuMap offline = subtract(cpus, online);
  const auto exists = [&](Cpu cpu) {
    const std::optional<CpuMap>& present = machine.topology.present;
    return present ? present->contains(cpu) : !machine.sysfs->list(cpu_folder(cpu)).empty();
  };
  for (const Cpu cpu : offline) {
    if (exists(cpu)) continue;
    throw InputError(fmt::format("-C {}: the machine has no CPU {}; its online CPUs are {}", list,
                                 number(cpu), online.to_string()));
  }
  if (offline.size() == cpus.size()) {
    throw InputError(
        fmt::format("-C '{}' names no online CPU; those are {}", list, online.to_string()));
  }
  if (offline.empty()) return {cpus};
  return {cpus, {"-C names offline CPUs: " + offline.to_string() + "."}};
}

Machine open_machine(const std::optional<std::string>& snapshot) {
  Machine machine{.snapshot = snapshot};
  machine.sysfs = snapshot ? open_snapshot(*snapshot) : open_live_tree();
  try {
    machine.topology = load_topology(*machine.sysfs);
  } catch (const InputError& error) {
    throw InputError(snapshot.value_or(live_sysfs_path()) + ": " + error.what());
  }
  return machine;
}

Results machine_summary(const Machine& machine, const CpuScope& scope) {
  const Topology& topology = machine.topology;
  const auto [cpus, notes] = requested_cpus(scope, machine);
  Results results{.notes = notes};
  std::vector<std::string> options;
  if (scope.system_wide) options.emplace_back("-a");
  if (cpus) options.push_back("-C " + cpus->to_string());
  results.machine = {.cpus = static_cast<int>(topology.online.size()),
                     .cores = summary_count(topology.cores.count()),
                     .dies = summary_count(topology.dies.count()),
                     .packages = summary_count(topology.packages.count()),
                     .nodes = summary_count(topology.nodes.count()),
                     .caches = summary_count(cache_count(topology)),
                     .smt = smt_on(topology),
                     .core_wide = core_wide(topology, scope.system_wide, cpus),
                     .core_wide_for = join(options, " "),
                     .clusters = summary_count(topology.clusters.count()),
                     .core_types = summary_count(topology.core_types.count()),
                     .online = topology.online.to_string(),
                     .present = summary_list(topology.present),
                     .possible = summary_list(topology.possible),
                     .units = summary_units(topology),
                     .pmus = pmu_folders(*machine.sysfs),
                     .pmu_details = summarise_pmus(*machine.sysfs),
                     .platform = read_platform(*machine.sysfs)};
  if (machine.snapshot) {
    results.versions["snapshot"] = *machine.snapshot;
    results.notes.emplace_back("This is from a snapshot, not from the live machine.");
  } else if (live_sysfs_path() != "/sys") {
    results.notes.push_back("The topology is from SYSFS_PATH, " + live_sysfs_path() + ".");
  }
  return results;
}

}  // namespace perfrig::harness
