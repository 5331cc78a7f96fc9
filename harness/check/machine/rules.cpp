#include "harness/check/machine/rules.h"

namespace perfrig::harness::machine_checks {

std::string short_path(std::string_view path) {
  for (const std::string* folder : {&kCpuFolder, &kNodeFolder, &kPmuFolder}) {
    if (path.starts_with(*folder)) return std::string(path.substr(folder->size() + 1));
  }
  return std::string(path);
}

std::string name_cpus(const CpuMap& cpus) {
  constexpr std::size_t kLongest = 80;
  if (cpus.empty()) return "no online CPU";
  std::string list = cpus.to_string();
  if (list.size() > kLongest) list.replace(list.rfind(',', kLongest) + 1, list.npos, "...");
  return (cpus.size() == 1 ? "CPU " : "CPUs ") + list;
}

std::string testimony(const Witness& witness, const Unit& unit) {
  return short_path(witness.path) + " names " + name_cpus(unit.cpus);
}

std::string testimony(const Unit& unit) { return testimony(unit.witnesses.front(), unit); }

std::vector<LevelUnits> sibling_levels(const Topology& topology) {
  return {{kCoreLevel, topology.cores},
          {kClusterLevel, topology.clusters},
          {kDieLevel, topology.dies},
          {kPackageLevel, topology.packages}};
}

}  // namespace perfrig::harness::machine_checks
