// Rules about the CPUs on which PMUs count.
#include <fmt/core.h>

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

// PMUs of which each is one device: a GPU, an IOMMU, an interconnect, a memory controller. Their
// drivers name one CPU however many packages there are, so no package is missed.
bool counts_one_device(const Sysfs& sysfs, const std::string& pmu) {
  static constexpr auto kPrefixes = std::to_array<std::string_view>(
      {"ali_drw",      "amd_iommu",    "amd_umc_",    "amdgpu",    "ampere_", "arm_",
       "cci_",         "ccn",          "cxl_pmu",     "dfl_fme",   "dmar",    "dsa",
       "dwc_rootport", "hisi_",        "hns3_",       "hv_",       "i915",    "iax",
       "imx8_ddr",     "imx9_ddr",     "iob",         "l2c",       "l3c",     "mac_iod",
       "mc",           "meson_ddr",    "mmdc",        "mrvl_",     "nmem",    "nvidia_",
       "pci_iod",      "rockchip_ddr", "smmuv3_",     "starfive_", "tad",     "uncore_ccpi2_",
       "uncore_cxl",   "uncore_dmc_",  "uncore_l3c_", "xe_"});
  const std::string name = to_lower(pmu);
  const auto per_package = [](const std::string& file) { return file.ends_with(".per-pkg"); };
  return std::ranges::any_of(kPrefixes, [&](auto prefix) { return name.starts_with(prefix); }) &&
         std::ranges::none_of(sysfs.list(kPmuFolder + "/" + pmu + "/events"), per_package);
}

SYSFS_RULE(pmu_rules, "pmu-cpumask-online", "PMU cpumasks name only online CPUs") {
  // Not `cpus`, in which Arm's core PMUs list offline CPUs by design.
  for_each_pmu_list(sysfs, "cpumask", [&](const PmuCpus& mask) {
    // This one's cpumask is such a list too: the CPUs that have the feature.
    if (mask.pmu.starts_with("arm_spe")) return;
    faults.looked = true;
    if (mask.cpus.is_subset_of(topology.online)) return;
    faults.found.push_back(fmt::format("{} names offline {}; cpu/online names {}", mask.file,
                                       name_cpus(subtract(mask.cpus, topology.online)),
                                       name_cpus(topology.online)));
  });
  return faults.judge(Result::kFail, "PMU with a cpumask",
                      "the events cannot be opened there, so that CPU's share is not counted");
}

SYSFS_RULE(pmu_rules, "pmu-cpumask-packages", "PMU cpumasks have a CPU in every package") {
  for_each_pmu_list(sysfs, "cpumask", [&](const PmuCpus& mask) {
    if (counts_one_device(sysfs, mask.pmu)) return;
    std::vector<const Unit*> missed;
    for (const Unit& package : topology.packages) {
      faults.looked = true;
      if (intersect(package.cpus, mask.cpus).empty()) missed.push_back(&package);
    }
    if (missed.empty()) return;
    faults.found.push_back(
        fmt::format("{} names {}, and so misses package {} ({}){}", mask.file, name_cpus(mask.cpus),
                    missed.front()->label, quote_set(*missed.front()),
                    missed.size() > 1 ? fmt::format(" and {} more", missed.size() - 1) : ""));
  });
  return faults.judge(Result::kFail, "per-package PMU with a cpumask",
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
    faults.found.push_back(
        fmt::format("none of {} has online {}", join(files, ", "), name_cpus(uncovered)));
  }
  return faults.judge(Result::kWarn, "core PMU that lists its CPUs",
                      "hardware events count nothing while a task runs there");
}

}  // namespace

}  // namespace perfrig::harness::machine_checks
