#include "harness/check/machine/quirks.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "harness/check/machine/rules.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness::machine_checks {
namespace {

// Whether both CPUs are in one of `units`, and not in the same.
bool lie_apart(const Units& units, const Unit& a, const Unit& b) {
  const auto first = units.index_of(a.cpus.front());
  const auto second = units.index_of(b.cpus.front());
  return first && second && first != second;
}

std::optional<int> topology_id(const Sysfs& sysfs, Cpu cpu, const char* file) {
  return read_integer(sysfs, cpu_folder(cpu) + "/topology/" + file);
}

const Witness* witness_of(const Units& units, Cpu cpu) {
  const Unit* unit = units.find(cpu);
  if (unit == nullptr) return nullptr;
  const auto found = std::ranges::lower_bound(unit->witnesses, cpu, {}, &Witness::cpu);
  return found != unit->witnesses.end() && found->cpu == cpu ? &*found : nullptr;
}

bool states_no_size(const Sysfs& sysfs, const CacheLevel& level, Cpu cpu) {
  const Witness* witness = witness_of(level.caches, cpu);
  return witness != nullptr && !sysfs.read(beside(*witness, "size"));
}

}  // namespace

Quirks::Quirks(const Sysfs& sysfs, const Topology& topology) : sysfs_(sysfs), topology_(topology) {
  identify();
}

void Quirks::identify() {
  // Such as "cpu:type:x86,ven0002fam0017mod0031:feature:...", "cpu:type:aarch64" or "cpu:type:z15".
  const std::string alias = sysfs_.read(kCpuFolder + "/modalias").value_or("");
  const auto field = [&](std::string_view name) {
    const std::size_t at = alias.find(name);
    if (at == std::string::npos) return 0U;
    return parse_number<unsigned>(alias.substr(at + name.size(), 4), 16).value_or(0);
  };
  const std::vector<std::string> pmus = sysfs_.list(kPmuFolder);
  const auto has_pmu = [&](std::string_view prefix) {
    return std::ranges::any_of(pmus, [&](const auto& pmu) { return pmu.starts_with(prefix); });
  };
  const Cpu first = topology_.online.front();
  if (alias.starts_with("cpu:type:x86")) {
    constexpr unsigned kAmd = 2, kHygon = 9, kZen = 0x17, kFirstZen2 = 0x20;
    const unsigned vendor = field("ven");
    maker_ = vendor == kAmd || vendor == kHygon ? Maker::kAmd : Maker::kOtherX86;
    early_amd_ = vendor == kHygon || (vendor == kAmd && std::pair(field("fam"), field("mod")) <
                                                            std::pair(kZen, kFirstZen2));
  } else if (alias.starts_with("cpu:type:aarch64") || has_pmu("armv") ||
             sysfs_.read(cpu_folder(first) + "/regs/identification/midr_el1")) {
    maker_ = Maker::kArm;
  } else if (alias.starts_with("cpu:type:z") || has_pmu("cpum_") ||
             topology_id(sysfs_, first, "book_id")) {
    maker_ = Maker::kS390;
  } else if (!alias.empty()) {
    maker_ = Maker::kOther;
  }
}

const CacheLevel* Quirks::cache_level(int level, std::string_view type) const {
  const auto found = std::ranges::find_if(topology_.cache_levels, [&](const CacheLevel& kind) {
    return kind.level == level && kind.type == type;
  });
  return found != topology_.cache_levels.end() ? &*found : nullptr;
}

bool Quirks::are_unlike_cores(Cpu a, Cpu b) const {
  if (topology_.core_types.index_of(a) != topology_.core_types.index_of(b)) return true;
  // An offline CPU makes alike cores look unlike by their sharers, so stated types outrank those.
  const bool by_sharers = topology_.core_types.empty();
  return std::ranges::any_of(topology_.cache_levels, [&](const CacheLevel& level) {
    const auto first = level.caches.index_of(a);
    const auto second = level.caches.index_of(b);
    if (!first || !second) return first || second;
    // Alike cores may sit on dies with unlike last-level caches.
    if (level.level > 2) return false;
    return level.sizes[*first] != level.sizes[*second] ||
           (by_sharers && level.caches[*first].cpus.size() != level.caches[*second].cpus.size());
  });
}

// Bulldozer's pair of cores, which Linux calls SMT siblings: two L1d, and one L1i.
bool Quirks::is_compute_unit(const Unit& core) const {
  const CacheLevel* data = cache_level(1, "Data");
  const CacheLevel* code = cache_level(1, "Instruction");
  if (!may_be(Maker::kAmd) || core.cpus.size() != 2 || data == nullptr || code == nullptr ||
      data->caches.find(core.cpus.front()) == data->caches.find(core.cpus.back())) {
    return false;
  }
  const Witness* witness = witness_of(code->caches, core.cpus.front());
  return witness != nullptr && (code->caches.find(witness->cpu)->cpus == core.cpus ||
                                read_cpu_file(sysfs_, beside(*witness, "shared_cpu_map"),
                                              CpuNotation::kMask) == core.cpus);
}

// An SMT8 core of POWER9 and later, which is two halves with an L1 each.
bool Quirks::is_big_core(const Unit& core) const {
  constexpr int kThreads = 8;
  const CacheLevel* data = cache_level(1, "Data");
  if (!may_be_power() || data == nullptr || core.cpus.size() > kThreads) return false;
  std::set<const Unit*> halves;
  for (const Cpu cpu : core.cpus) halves.insert(data->caches.find(cpu));
  if (halves.size() != 2 || halves.contains(nullptr)) return false;
  if (core.cpus.size() > 2) return true;
  // With two threads on, only the six that are off tell it from a guest's made-up siblings.
  const int first = number(core.cpus.front());
  for (int n = first + 2; n < first + kThreads; ++n) {
    if (topology_.online.contains(Cpu{n})) return false;
    if (!topology_.present || !topology_.present->contains(Cpu{n})) return false;
  }
  return first % kThreads == 0 && number(core.cpus.back()) == first + 1;
}

// Whether each CPU gives the cache the id of an L1 that it has to itself.
bool Quirks::has_apic_ids(const Unit& cache) const {
  const CacheLevel* data = cache_level(1, "Data");
  return data != nullptr && std::ranges::all_of(cache.witnesses, [&](const Witness& witness) {
           const Unit* own = data->caches.find(witness.cpu);
           return own != nullptr && own->cpus.size() == 1 && own->id &&
                  own->id == read_integer(sysfs_, beside(witness, "id"));
         });
}

bool Quirks::links_to_one_node(const CpuMap& cpus) const {
  const auto links = [&](Cpu cpu) { return numbered_entries(sysfs_, cpu_folder(cpu), "node"); };
  const std::vector<int> first = links(cpus.front());
  return first.size() == 1 && std::ranges::all_of(cpus, [&](Cpu c) { return links(c) == first; });
}

Quirk Quirks::of_package_ids(const Unit& a, const Unit& b) const {
  const auto place = [&](const Unit& package) {
    return std::tuple(topology_id(sysfs_, package.cpus.front(), "drawer_id"),
                      topology_id(sysfs_, package.cpus.front(), "book_id"));
  };
  if (maker_ != Maker::kS390 || place(a) == place(b)) return {};
  return "s390 numbers sockets afresh in each book, so --per-socket merges those of one id";
}

Quirk Quirks::of_die_ids(const Unit& a, const Unit& b) const {
  if (!early_amd_ || &a == &b) return {};
  return "AMD's multi-chip packages before Zen 2 give their dies one id, so --per-die merges them";
}

Quirk Quirks::of_core_ids(const Unit& a, const Unit& b) const {
  if (&a == &b) {
    if (!is_compute_unit(a)) return {};
    return "the halves of a Bulldozer compute unit may have an id each, and --per-core a row each";
  }
  if (maker_ == Maker::kS390 && topology_id(sysfs_, a.cpus.front(), "physical_package_id") == -1) {
    return "old s390 kernels give the socket's id as the core's, so --per-core merges its cores";
  }
  // On x86 a cluster is an L2, which most cores have to themselves.
  if (lie_apart(topology_.clusters, a, b) &&
      (maker_ == Maker::kArm ||
       (may_be(Maker::kOther) && topology_.clusters.size() < topology_.cores.size()))) {
    return "device trees number cores afresh in each cluster; a perf without --per-cluster merges "
           "those of one id";
  }
  const CacheLevel* last = cache_level(3, "Unified");
  if ((may_be(Maker::kAmd) && lie_apart(topology_.nodes, a, b)) ||
      (early_amd_ && last != nullptr && lie_apart(last->caches, a, b))) {
    return "AMD's multi-chip packages number cores afresh on each chip, so --per-core merges those "
           "of one id";
  }
  return {};
}

Quirk Quirks::of_cache_ids(const CacheLevel& level, const Unit& a, const Unit& b) const {
  if (level.level == 3 && (early_amd_ || (&a == &b && may_be(Maker::kAmd) && has_apic_ids(a)))) {
    return "on older AMD processors and their guests, Linux takes an L3's id and its sharers from "
           "different sources; perf reads only the sharers";
  }
  if (&a == &b || !may_be(Maker::kOtherX86) || lie_apart(topology_.packages, a, b) ||
      !are_unlike_cores(a.cpus.front(), b.cpus.front())) {
    return {};
  }
  return "each kind of x86 core derives cache ids in its own way, so they repeat between kinds; "
         "perf reads only the sharers";
}

Quirk Quirks::of_overlapping_nodes(const Unit& a, const Unit& b) const {
  if (a.cpus != b.cpus) return {};
  // Firmware that puts every CPU in every node looks the same. It misleads where there are real
  // packages to tell apart, and the CPUs' links scatter them over the nodes.
  const Unit* package = topology_.packages.find(a.cpus.front());
  const bool harmless = package == nullptr || a.cpus.is_subset_of(package->cpus) ||
                        topology_.packages.size() == topology_.online.size() ||
                        links_to_one_node(a.cpus);
  if (!harmless) return {};
  return "emulated nodes (numa=fake) all have the CPUs of the real one, so --per-node says nothing "
         "about where memory is";
}

Quirk Quirks::of_node_across_packages(const Unit& node) const {
  std::set<const Unit*> packages;
  for (const Cpu cpu : node.cpus) packages.insert(topology_.packages.find(cpu));
  const auto inside = [&](const Unit* package) {
    return package == nullptr || package->cpus.is_subset_of(node.cpus);
  };
  if (!std::ranges::all_of(packages, inside)) return {};
  return "whole packages share a node in most guests, and where memory is uniform or interleaved; "
         "--per-node adds them up";
}

Quirk Quirks::of_cache_across_packages(const CacheLevel& level, const Unit& cache) const {
  if (maker_ != Maker::kArm || level.level <= 1) return {};
  if (cache.cpus == topology_.online && states_no_size(sysfs_, level, cache.cpus.front())) {
    return "where Arm firmware describes no caches, Linux takes all but L1 as shared by every CPU";
  }
  if (!topology_.clusters.empty() || topology_.nodes.size() > 1) return {};
  return "older kernels call each cluster of an Arm chip a package, so --per-cache shows a shared "
         "cache once for each";
}

Quirk Quirks::of_core_with_several(const CacheLevel& l1, const Unit& core) const {
  if (maker_ == Maker::kS390) return "s390 lists each cache for one thread alone";
  if (maker_ == Maker::kArm && states_no_size(sysfs_, l1, core.cpus.front())) {
    return "where Arm firmware describes no caches, Linux takes each L1 as one CPU's own";
  }
  if (is_big_core(core)) return "an SMT8 core of POWER is two halves, with an L1 each";
  if (is_compute_unit(core)) return "each half of a Bulldozer compute unit has its own L1d";
  return {};
}

Quirk Quirks::of_cache_list_unlike_mask(const CpuMap& list, const CpuMap& mask) const {
  const Unit* core = topology_.cores.find(list.front());
  if (list.size() != 1 || core == nullptr || core->cpus != mask || !is_compute_unit(*core)) {
    return {};
  }
  return "early kernels for Bulldozer leave a compute unit's other half out of the lists, so "
         "--per-cache has a row for each";
}

Quirk Quirks::of_inactive_smt() const {
  const auto one_thread_a_half = [&](const Unit& core) {
    return core.cpus.size() == 1 || (core.cpus.size() == 2 && is_big_core(core));
  };
  if (!std::ranges::all_of(topology_.cores, one_thread_a_half)) return {};
  return "POWER's flag is about the halves of an SMT8 core, which have one thread each; perf's "
         "#smt_on is 0";
}

}  // namespace perfrig::harness::machine_checks
