#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/set_reader.h"
#include "perfrig/topology/topology.h"
#include "perfrig/topology/without_caches.h"

namespace perfrig {
namespace {

// Gathers the distinct sets that CPUs name.
struct UnitCollector {
  std::vector<Unit> units;
  std::unordered_map<const CpuMap*, std::size_t> by_set;

  // Whether the set is new; if so, it is units.back().
  bool add(Cpu cpu, NamedSet set, SetReader& reader) {
    const auto [place, added] = by_set.emplace(set.cpus, units.size());
    if (added) units.push_back({.cpus = reader.copy(set)});
    units[place->second].witnesses.push_back({cpu, std::move(set.path)});
    return added;
  }
};

std::optional<int> unless_negative(std::optional<int> id) { return id >= 0 ? id : std::nullopt; }

CpuMap cpus_in(const std::vector<Unit>& units) {
  std::vector<Cpu> cpus;
  for (const Unit& unit : units) append(cpus, unit.cpus);
  return CpuMap(std::move(cpus));
}

// Appends to each label, which so far names the unit's parent, a number unique within that parent.
void number_labels(std::vector<Unit>& units) {
  std::map<std::string, std::vector<Unit*>> families;
  for (Unit& unit : units) families[unit.label].push_back(&unit);
  for (const auto& [parent, family] : families) {
    std::set<int> ids;
    for (const Unit* unit : family) {
      if (unit->id) ids.insert(*unit->id);
    }
    int place = 0;
    for (Unit* unit : family) {
      unit->label += std::to_string(ids.size() == family.size() ? *unit->id : place++);
    }
  }
}

// Such as "32K".
std::optional<std::uint64_t> parse_cache_size(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::optional<std::uint32_t> count = parse_number<std::uint32_t>(text.substr(0, digits));
  if (!count || *count == 0) return std::nullopt;
  const std::string unit = to_lower(trim(text.substr(digits)).substr(0, 1));
  if (unit.empty()) return *count;
  const std::size_t power = std::string_view("bkmg").find(unit);
  if (power == std::string_view::npos) return std::nullopt;
  return std::uint64_t{*count} << (10 * power);
}

class TopologyLoader {
 public:
  explicit TopologyLoader(const Sysfs& sysfs) : sysfs_(sysfs), sets_(sysfs, topology_.online) {}

  enum class Caches { kRead, kSkip };

  Topology load(Caches caches) && {
    topology_.online = online_cpus(sysfs_);
    topology_.present = stated_cpus("present");
    topology_.possible = stated_cpus("possible");
    if (const auto active = read_integer(sysfs_, kCpuFolder + "/smt/active")) {
      topology_.smt_active = *active != 0;
    }
    for (const int n : numbered_entries(sysfs_, kCpuFolder, "cpu")) {
      if (topology_.online.contains(Cpu{n})) described_.push_back(Cpu{n});
    }
    topology_.packages = siblings(kPackageLevel, [](Cpu) { return "S"; });
    if (packages_are_placeholders()) topology_.packages = {};
    topology_.dies = siblings(kDieLevel, [&](Cpu cpu) { return package_label(cpu) + "-D"; });
    topology_.clusters = siblings(kClusterLevel, [&](Cpu cpu) { return die_label(cpu) + "-CLS"; });
    topology_.cores = siblings(kCoreLevel, [&](Cpu cpu) { return die_label(cpu) + "-C"; });
    topology_.nodes = nodes();
    topology_.core_types = core_types();
    if (caches == Caches::kRead) topology_.cache_levels = cache_levels();
    return std::move(topology_);
  }

 private:
  std::optional<CpuMap> stated_cpus(const std::string& name) const {
    std::optional<CpuMap> cpus = read_cpu_file(sysfs_, kCpuFolder + "/" + name);
    return cpus && !cpus->empty() ? cpus : std::nullopt;
  }

  // Where firmware hides the packages, Linux gives each CPU the id -1 and its own core as the set.
  bool packages_are_placeholders() {
    const auto is_a_core = [&](const Unit& package) {
      const std::string folder = cpu_folder(package.witnesses.front().cpu) + "/topology";
      if (package.id || read_integer(sysfs_, folder + "/physical_package_id") != -1) return false;
      const std::optional<NamedSet> core = sets_.read_first(folder, kCoreFiles);
      return core && *core->cpus == package.cpus;
    };
    return topology_.packages.size() > 1 &&
           std::all_of(topology_.packages.begin(), topology_.packages.end(), is_a_core);
  }

  std::string package_label(Cpu cpu) const {
    const Unit* package = topology_.packages.find(cpu);
    return package != nullptr ? package->label : "S0";
  }

  std::string die_label(Cpu cpu) const {
    const Unit* die = topology_.dies.find(cpu);
    return die != nullptr ? die->label : package_label(cpu) + "-D0";
  }

  Units covering_online(std::vector<Unit> units) const {
    const bool known = cpus_in(units).size() == topology_.online.size();
    return {std::move(units), known};
  }

  template <typename Prefix>
  Units siblings(const SiblingLevel& level, Prefix prefix) {
    UnitCollector found;
    for (const Cpu cpu : described_) {
      const std::string folder = cpu_folder(cpu) + "/topology";
      std::optional<NamedSet> set = sets_.read_first(folder, level.sets);
      if (!set) continue;
      const auto id = [&] { return read_integer(sysfs_, folder + "/" + std::string(level.id)); };
      // The placeholder is the CPU alone or, on POWER, its NUMA node.
      if (level.optional && !found.by_set.contains(set->cpus) && id() == -1) continue;
      if (found.add(cpu, *std::move(set), sets_)) {
        found.units.back().id = unless_negative(id());
        found.units.back().label = prefix(cpu);
      }
    }
    number_labels(found.units);
    return covering_online(std::move(found.units));
  }

  // Some collectors leave out node/, or its CPU lists, but keep each CPU's link to its node.
  Units nodes() {
    const std::vector<int> ids = numbered_entries(sysfs_, kNodeFolder, "node");
    std::vector<Unit> units;
    for (const int id : ids) {
      Unit node{.id = id, .label = "N" + std::to_string(id)};
      const std::string folder = kNodeFolder + "/node" + std::to_string(id);
      if (std::optional<NamedSet> set = sets_.read_first(folder, kNodeFiles)) {
        node.cpus = sets_.copy(*set);
        node.witnesses.push_back({node.cpus.front(), std::move(set->path)});
      }
      units.push_back(std::move(node));
    }
    if (!cpus_in(units).empty()) return {std::move(units), true};
    for (Unit& linked : nodes_linked_from_cpus()) {
      const auto listed = std::ranges::find(units, linked.id, &Unit::id);
      (listed != units.end() ? *listed : units.emplace_back()) = std::move(linked);
    }
    // Nodes without CPUs do not show in the links, so only node/ gives the count.
    const bool known = !ids.empty() && units.size() == ids.size();
    return {std::move(units), known};
  }

  std::vector<Unit> nodes_linked_from_cpus() const {
    std::map<int, std::vector<Cpu>> members;
    for (const Cpu cpu : described_) {
      for (const int id : numbered_entries(sysfs_, cpu_folder(cpu), "node")) {
        members[id].push_back(cpu);
      }
    }
    std::vector<Unit> units;
    for (auto& [id, cpus] : members) {
      const std::string name = std::to_string(id);
      const Witness link{cpus.front(), cpu_folder(cpus.front()) + "/node" + name};
      units.push_back({CpuMap(std::move(cpus)), id, "N" + name, {link}});
    }
    return units;
  }

  // One unit for each entry of `folder` that has a file `list`.
  std::vector<Unit> listed_types(const std::string& folder, std::string_view list) {
    std::vector<Unit> units;
    for (const std::string& name : sysfs_.list(folder)) {
      const std::optional<NamedSet> set =
          sets_.read(join({folder, name}, "/"), {list, CpuNotation::kList});
      if (!set || set->cpus->empty()) continue;
      units.push_back({sets_.copy(*set), std::nullopt, name, {{set->cpus->front(), set->path}}});
    }
    std::stable_sort(units.begin(), units.end(),
                     [](const Unit& a, const Unit& b) { return a.cpus.front() < b.cpus.front(); });
    return units;
  }

  // One unit for each text that the CPUs have in `file`, if all of them have one.
  std::vector<Unit> types_by_value(const std::string& file, const std::string& noun) const {
    std::vector<Unit> units;
    std::unordered_map<std::string, std::size_t> by_value;
    for (const Cpu cpu : described_) {
      std::string path = cpu_folder(cpu) + "/" + file;
      const std::optional<std::string> value = sysfs_.read(path);
      if (!value || value->empty()) return {};
      const auto [place, added] = by_value.emplace(*value, units.size());
      if (added) units.push_back({.label = noun + " " + *value});
      units[place->second].witnesses.push_back({cpu, std::move(path)});
    }
    for (Unit& unit : units) {
      std::vector<Cpu> cpus;
      cpus.reserve(unit.witnesses.size());
      for (const Witness& witness : unit.witnesses) cpus.push_back(witness.cpu);
      unit.cpus = CpuMap(std::move(cpus));
    }
    return units;
  }

  Units core_types() {
    std::vector<Unit> types = listed_types(kPmuFolder, "cpus");
    if (types.empty()) types = listed_types("devices", "cpus");
    if (types.empty()) types = listed_types(kCpuFolder + "/types", "cpulist");
    if (types.empty() && sysfs_.read(kPmuFolder + "/cpu/type")) {
      const Witness pmu{topology_.online.front(), kPmuFolder + "/cpu/type"};
      types.push_back({topology_.online, std::nullopt, "cpu", {pmu}});
    }
    // Firmware may put unlike Arm cores under one PMU.
    if (types.size() < 2) {
      std::vector<Unit> models = types_by_value("regs/identification/midr_el1", "MIDR");
      if (models.size() > types.size()) types = std::move(models);
    }
    if (!types.empty()) return covering_online(std::move(types));
    // Equal values say nothing: x86 may give every CPU a capacity of 1024, hybrid or not.
    types = types_by_value("cpu_capacity", "capacity");
    if (types.size() < 2) types = types_by_value("cpufreq/base_frequency", "base kHz");
    if (types.size() < 2) return {};
    return covering_online(std::move(types));
  }

  // False if a collector stopped part of the way. A CPU that has its topology but no caches is not
  // that: some kernels list none for it.
  bool every_cpu_was_copied() const {
    return std::all_of(topology_.online.begin(), topology_.online.end(), [&](Cpu cpu) {
      return !sysfs_.list(cpu_folder(cpu) + "/cache").empty() ||
             !sysfs_.list(cpu_folder(cpu) + "/topology").empty();
    });
  }

  std::vector<CacheLevel> cache_levels() {
    struct Found {
      UnitCollector caches;
      // All that each cache's CPUs give.
      std::vector<std::set<std::uint64_t>> sizes;
      bool known = true;
      std::optional<Cpu> last;
    };
    std::map<std::pair<std::optional<int>, std::string>, Found> kinds;
    for (const Cpu cpu : described_) {
      const std::string parent = cpu_folder(cpu) + "/cache";
      for (const int index : numbered_entries(sysfs_, parent, "index")) {
        const std::string folder = parent + "/index" + std::to_string(index);
        const std::optional<int> level = read_integer(sysfs_, folder + "/level");
        const std::string type = sysfs_.read(folder + "/type").value_or("");
        Found& kind = kinds[{level, type}];
        std::optional<NamedSet> set = sets_.read_first(folder, kCacheFiles);
        // Without their types, a CPU's two caches of one level cannot be told apart.
        const bool twice = std::exchange(kind.last, cpu) == cpu;
        if (!set || !level || (twice && type.empty())) kind.known = false;
        if (!set) continue;
        const CpuMap* sharers = set->cpus;
        const bool added = kind.caches.add(cpu, *std::move(set), sets_);
        kind.sizes.resize(kind.caches.units.size());
        if (const auto size = parse_cache_size(sysfs_.read(folder + "/size").value_or(""))) {
          kind.sizes[kind.caches.by_set.at(sharers)].insert(*size);
        }
        if (!added) continue;
        Unit& cache = kind.caches.units.back();
        cache.id = unless_negative(read_integer(sysfs_, folder + "/id"));
        cache.label = die_label(cpu) + "-L" + std::to_string(level.value_or(0)) + "-ID";
      }
    }
    std::vector<CacheLevel> levels;
    const bool whole = kinds.empty() || every_cpu_was_copied();
    for (auto& [key, kind] : kinds) {
      number_labels(kind.caches.units);
      std::vector<std::optional<std::uint64_t>> sizes;
      sizes.reserve(kind.sizes.size());
      for (const std::set<std::uint64_t>& given : kind.sizes) {
        sizes.push_back(given.size() == 1 ? std::optional(*given.begin()) : std::nullopt);
      }
      levels.push_back({key.first, key.second,
                        Units(std::move(kind.caches.units), whole && kind.known),
                        std::move(sizes)});
    }
    return levels;
  }

  const Sysfs& sysfs_;
  Topology topology_;
  SetReader sets_;
  // The online CPUs that have a folder.
  std::vector<Cpu> described_;
};

}  // namespace

Topology load_topology(const Sysfs& sysfs) {
  return TopologyLoader(sysfs).load(TopologyLoader::Caches::kRead);
}

Topology load_topology_without_caches(const Sysfs& sysfs) {
  return TopologyLoader(sysfs).load(TopologyLoader::Caches::kSkip);
}

}  // namespace perfrig
