// Rules about the CPUs on which PMUs count.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "harness/check/machine/rules.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::machine_checks {

Rules pmu_rules;

namespace {

struct PmuCpus {
  std::string pmu;
  std::string file;
  CpuMap cpus;
};

template <typename Visit>
void for_each_pmu_list(const Sysfs& sysfs, std::string_view file, Visit visit) {
  for (const std::string& pmu : sysfs.list(kPmuFolder)) {
    const std::string path = fmt::format("{}/{}/{}", kPmuFolder, pmu, file);
    if (std::optional<CpuMap> cpus = read_cpu_file(sysfs, path)) {
      visit(PmuCpus{pmu, short_path(path), *std::move(cpus)});
    }
  }
}

// Whether a PMU has counters in every package. Any other may be one device, or have the whole
// system as its scope: the kernel does not say which, and names one CPU for both.
bool counts_each_package(const Sysfs& sysfs, const std::string& pmu) {
  static constexpr auto kPerPackage = std::to_array<std::string_view>(
      {"amd_df", "amd_l2", "amd_l3", "amd_nb", "core_imc", "cstate_", "nest_", "power", "uncore"});
  // Ports that a package need not have, and ThunderX2's units, of which each is a PMU.
  static constexpr auto kExceptions =
      std::to_array<std::string_view>({"uncore_b2cxl", "uncore_cxl", "uncore_pciex", "uncore_type_",
                                       "uncore_ccpi2_", "uncore_dmc_", "uncore_l3c_"});
  const auto begins = [&](std::string_view prefix) { return pmu.starts_with(prefix); };
  const auto per_package = [](const std::string& file) { return file.ends_with(".per-pkg"); };
  return (std::ranges::any_of(kPerPackage, begins) && std::ranges::none_of(kExceptions, begins)) ||
         std::ranges::any_of(sysfs.list(kPmuFolder + "/" + pmu + "/events"), per_package);
}

// Intel's driver leaves out a package that has fewer units of a type than another.
bool first_unit_covers(const Sysfs& sysfs, const std::string& pmu,
                       const std::vector<const Unit*>& packages) {
  const std::size_t cut = pmu.rfind('_') + 1;
  if (!pmu.starts_with("uncore_") || !parse_number<unsigned>(pmu.substr(cut))) return false;
  const std::optional<CpuMap> first =
      read_cpu_file(sysfs, fmt::format("{}/{}0/cpumask", kPmuFolder, pmu.substr(0, cut)));
  return first && std::ranges::none_of(packages, [&](const Unit* package) {
           return intersect(package->cpus, *first).empty();
         });
}

// Its cpumask is like a core PMU's `cpus`: all that have the feature, online or not.
bool lists_capable_cpus(const std::string& pmu) { return pmu.starts_with("arm_spe"); }

SYSFS_RULE(pmu_rules, "pmu-cpumask-online", "PMU cpumasks name only online CPUs") {
  // Not `cpus`, in which Arm's core PMUs list offline CPUs by design.
  for_each_pmu_list(sysfs, "cpumask", [&](const PmuCpus& mask) {
    if (lists_capable_cpus(mask.pmu)) return;
    faults.looked = true;
    if (mask.cpus.is_subset_of(topology.online)) return;
    faults.add(fmt::format("{} names offline {}; cpu/online names {}", mask.file,
                           name_cpus(subtract(mask.cpus, topology.online)),
                           name_cpus(topology.online)));
  });
  return faults.judge(Result::kFail, "PMU with a cpumask",
                      "the events cannot be opened there, so that CPU's share is not counted");
}

SYSFS_RULE(pmu_rules, "pmu-cpumask-packages", "PMU cpumasks have a CPU in every package") {
  bool certain = false;
  for_each_pmu_list(sysfs, "cpumask", [&](const PmuCpus& mask) {
    if (lists_capable_cpus(mask.pmu)) return;
    std::vector<const Unit*> missed;
    for (const Unit& package : topology.packages) {
      faults.looked = true;
      if (intersect(package.cpus, mask.cpus).empty()) missed.push_back(&package);
    }
    if (missed.empty()) return;
    const bool one_device = mask.cpus.size() <= 1 && !counts_each_package(sysfs, mask.pmu);
    const bool fewer_units = !one_device && first_unit_covers(sysfs, mask.pmu, missed);
    certain = certain || (!one_device && !fewer_units);
    faults.add(
        fmt::format("{} names {}, and so misses package {} ({}){}{}", mask.file,
                    name_cpus(mask.cpus), missed.front()->label, quote_set(*missed.front()),
                    missed.size() > 1 ? fmt::format(" and {} more", missed.size() - 1) : "",
                    fewer_units ? ", which is right only if that unit is not fitted there" : ""),
        one_device ? "a PMU of one device or of the whole system names one CPU, and nothing in "
                     "sysfs says that this one counts by package"
                   : "");
  });
  return faults.judge(certain ? Result::kFail : Result::kWarn,
                      topology.packages.empty() ? "packages" : "per-package PMU with a cpumask",
                      "perf -a leaves the missed packages out of the total, without a warning");
}

SYSFS_RULE(pmu_rules, "core-pmu-cpus", "every CPU has a core PMU") {
  CpuMap uncovered = topology.online;
  std::vector<std::string> files;
  for_each_pmu_list(sysfs, "cpus", [&](const PmuCpus& list) {
    uncovered = subtract(uncovered, list.cpus);
    files.push_back(list.file);
  });
  faults.looked = !files.empty();
  if (faults.looked && !uncovered.empty()) {
    faults.add(fmt::format("none of {} has online {}", join(files, ", "), name_cpus(uncovered)));
  }
  return faults.judge(Result::kWarn, "core PMU that lists its CPUs",
                      "hardware events count nothing while a task runs there");
}

}  // namespace

}  // namespace perfrig::harness::machine_checks
