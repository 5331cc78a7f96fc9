#include "harness/check/machine/capabilities.h"

#include <algorithm>

#include "harness/check/machine/hardware/core_pmu.h"
#include "harness/check/machine/rules.h"
#include "harness/results/steps.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness::machine_checks {
namespace {

using CheckNames = std::vector<std::string>;

CheckNames names_with(const std::vector<Check>& checks, Result result) {
  CheckNames names;
  for (const Check& check : checks) {
    if (check.result == result) names.push_back(check.name);
  }
  return names;
}

std::vector<Check> checks_named(std::vector<Check> checks, const CheckNames& names) {
  std::erase_if(checks, [&](const Check& it) { return std::ranges::count(names, it.name) == 0; });
  return checks;
}

// A pass of one of `proofs` shows that it works. The `others` can only show that it does not.
Capability judged_by(Capability::Kind kind, const std::vector<Check>& checks,
                     const CheckNames& proofs, const CheckNames& others = {}) {
  using enum Capability::State;
  CheckNames all = proofs;
  append(all, others);
  const std::vector<Check> own = checks_named(checks, all);
  if (const CheckNames failed = names_with(own, Result::kFail); !failed.empty()) {
    return {kind, kWrong, "fails " + first_few(failed)};
  }
  if (own.size() < all.size()) return {kind, kUnknown, "a check of it broke"};
  const std::vector<Check> proving = checks_named(own, proofs);
  if (names_with(proving, Result::kPass).empty()) {
    const auto open = std::ranges::find_if(
        proving, [](const Check& it) { return it.cause != Check::Cause::kMissingFeature; });
    if (open != proving.end()) return {kind, kUnknown, open->detail};
    return {kind, kAbsent, proving.empty() ? "" : proving.front().detail};
  }
  const CheckNames skipped = names_with(own, Result::kSkip);
  return {kind, kWorks, skipped.empty() ? "" : "not checked: " + first_few(skipped)};
}

void open_with(Capability& capability, const std::string& text) {
  capability.detail = capability.detail.empty() ? text : text + "; " + capability.detail;
}

std::string remedy_under(Hypervisor hypervisor) {
  const std::string in_a_cloud = " In a cloud, choose an instance type with a PMU, or bare metal.";
  switch (hypervisor) {
    case Hypervisor::kKvm:
      return "This is a KVM guest: start it with QEMU's -cpu host,pmu=on, or libvirt's "
             "host-passthrough, on a host with kvm.enable_pmu=Y." +
             in_a_cloud;
    case Hypervisor::kQemu:
      return "This is a QEMU guest: start it with -accel kvm -cpu host,pmu=on.";
    case Hypervisor::kXen:
      return "This is a Xen guest: boot Xen with vpmu=on." + in_a_cloud;
    case Hypervisor::kVmware:
      return "This is a VMware guest: turn on its virtualized CPU performance counters "
             "(vpmc.enable = \"TRUE\").";
    case Hypervisor::kHyperV:
      return "This is a Hyper-V guest: on its host, run Set-VMProcessor NAME -Perfmon pmu; for "
             "WSL 2, set hardwarePerformanceCounters=true in .wslconfig." +
             in_a_cloud;
    case Hypervisor::kVirtualBox:
      return "VirtualBox gives its guests no PMU: use KVM, or the host itself.";
    case Hypervisor::kOther:
      return "This is a guest: turn on the virtual PMU in its hypervisor's settings." + in_a_cloud;
    case Hypervisor::kUnknown:
    case Hypervisor::kNoneSeen:
      break;
  }
  return "No hypervisor was seen: the PMU's lines in dmesg should say whether the kernel lacks a "
         "driver for this CPU, or the firmware hides the PMU.";
}

Capability software_capability(const std::vector<Check>& checks) {
  Capability found =
      judged_by(Capability::Kind::kSoftware, checks, {"page-faults", "cpu-clock"}, {"group-read"});
  if (found.detail.empty()) found.detail = "page faults and clocks count right";
  return found;
}

Capability pmu_capability(const std::vector<Check>& checks, const std::vector<PmuCounters>& pmus,
                          Hypervisor hypervisor) {
  Capability found = judged_by(Capability::Kind::kPmu, checks,
                               {"hardware-instructions", "hardware-branches", "hardware-cycles"},
                               {"hardware-user-kernel", "hardware-determinism",
                                "hardware-group-size", "hardware-multiplexing"});
  if (found.state == Capability::State::kAbsent && !pmus.empty()) {
    // One kind of core has counters, and another has none.
    found.state = Capability::State::kUnknown;
  }
  if (found.state == Capability::State::kAbsent) found.remedy = remedy_under(hypervisor);
  found.pmus = pmus;
  std::vector<std::string> parts;
  parts.reserve(pmus.size());
  for (const auto& [pmu, cpus, counters] : pmus) {
    parts.push_back(fmt::format("{} at once on CPU{} {} ({})", counters,
                                CpuMap::parse(cpus).size() == 1 ? "" : "s", cpus, pmu));
  }
  if (!parts.empty()) open_with(found, join(parts, ", "));
  return found;
}

Capability sampling_capability(const std::vector<Check>& checks) {
  constexpr auto kKind = Capability::Kind::kSampling;
  Capability found = judged_by(kKind, checks, {"software-sampling", "hardware-overflow"});
  if (found.state != Capability::State::kWorks) return found;
  const Capability::State overflow = judged_by(kKind, checks, {"hardware-overflow"}).state;
  if (overflow == Capability::State::kAbsent) {
    found.detail = "by timer only, as with -e cpu-clock";
  } else {
    open_with(found, overflow == Capability::State::kWorks ? "on hardware events" : "by timer");
  }
  return found;
}

// Its check's own words say which units move.
Capability uncore_capability(const std::vector<Check>& checks) {
  const CheckNames names{"uncore-counters"};
  Capability found = judged_by(Capability::Kind::kUncore, checks, names);
  if (found.detail.empty()) found.detail = checks_named(checks, names).front().detail;
  return found;
}

Capability rdpmc_capability(const std::vector<Check>& checks) {
  Capability found = judged_by(Capability::Kind::kRdpmc, checks, {"hardware-rdpmc"});
  if (found.detail.empty()) found.detail = "agrees with read";
  return found;
}

Capability topology_capability(const std::vector<Check>& rules) {
  CheckNames names(rules.size());
  std::ranges::transform(rules, names.begin(), &Check::name);
  Capability found = judged_by(Capability::Kind::kTopology, rules, names);
  if (found.state != Capability::State::kWorks) return found;
  const CheckNames odd = names_with(rules, Result::kWarn);
  found.detail = odd.empty() ? "sysfs agrees with itself" : "with warnings: " + first_few(odd);
  return found;
}

// Those outside this process's affinity, as isolated CPUs are, and those that no PMU covers.
void name_untried_cpus(Capability& pmu, const Sysfs& sysfs) {
  if (pmu.kind != Capability::Kind::kPmu || pmu.state != Capability::State::kWorks) return;
  CpuMap untried = online_cpus(sysfs);
  for (const PmuCounters& tried : pmu.pmus) untried = subtract(untried, CpuMap::parse(tried.cpus));
  if (!untried.empty()) pmu.detail += "; not tried on " + name_cpus(untried);
}

}  // namespace

std::vector<PmuCounters> count_counters(const LiveMachine& machine) {
  std::vector<PmuCounters> found;
  const auto count = [&](const CorePmu& pmu) {
    const std::optional<Counters> group =
        open_fullest_group(machine, pmu.any_event(), largest_group(machine, pmu.any_event()));
    found.push_back(
        {pmu.name, pmu.cpus.to_string(), group ? static_cast<int>(group->events().size()) : 0});
    return Judgement(Result::kPass);
  };
  // Whatever goes wrong here went wrong for the checks too, and they report it.
  judgement_of([&] {
    return on_each_pmu(
        machine, [&](const CorePmu& pmu) { return measure(machine, [&] { return count(pmu); }); });
  });
  return found;
}

std::vector<Capability> capabilities_of(const std::vector<Check>& rules,
                                        const std::vector<Check>& workloads,
                                        const std::vector<PmuCounters>& pmus,
                                        Hypervisor hypervisor) {
  return {software_capability(workloads), pmu_capability(workloads, pmus, hypervisor),
          uncore_capability(workloads),   sampling_capability(workloads),
          rdpmc_capability(workloads),    topology_capability(rules)};
}

void add_capabilities(const std::vector<Check>& rules, const LiveMachine& live, Results& results) {
  if (must_stop(results)) return;
  results += attempt([&] {
    MachineSummary& machine = results.machine.value();
    machine.capabilities = capabilities_of(rules, results.checks, count_counters(live),
                                           hypervisor_of(machine.platform));
    for (Capability& capability : machine.capabilities) name_untried_cpus(capability, live.sysfs);
    return Results();
  });
}

}  // namespace perfrig::harness::machine_checks
