#include "harness/sim/sim_machine.h"

#include <fmt/format.h>

#include "harness/snapshots/snapshot.h"
#include "perfrig/support/error.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness {
namespace {

class FaultAdder {
 public:
  explicit FaultAdder(SimMachine& machine) : machine_(machine) {}

  void operator()(const RefusedOpen& fault) {
    expect_online(fault.which.cpu);
    machine_.refused.push_back(fault);
  }
  void operator()(const PinnedInError& fault) {
    expect_online(fault.which.cpu);
    machine_.in_error.push_back(fault);
  }
  void operator()(const GoesOffline& fault) {
    expect_online(fault.cpu);
    std::vector<Cpu> lost{fault.cpu};
    for (const GoesOffline& other : machine_.going_offline) lost.push_back(other.cpu);
    if (machine_.online.is_subset_of(CpuMap(lost))) {
      throw InputError("the machine's last CPU cannot go offline");
    }
    machine_.going_offline.push_back(fault);
  }
  void operator()(const FewDescriptors& fault) { machine_.descriptors = fault.limit; }
  void operator()(const Unprivileged& fault) { machine_.paranoid = fault.paranoid; }
  void operator()(NmiWatchdog fault) { machine_.nmi_watchdog = fault.on; }
  void operator()(NeedsExcludeGuest /*fault*/) {
    set_core_pmus(&SimPmu::needs_exclude_guest, true);
  }
  void operator()(NoExtendedTypes /*fault*/) { set_core_pmus(&SimPmu::extended_types, false); }

 private:
  void expect_online(std::optional<Cpu> cpu) const {
    if (!cpu || machine_.online.contains(*cpu)) return;
    throw InputError(fmt::format("a fault names CPU {}, and the machine's online CPUs are {}",
                                 number(*cpu), machine_.online.to_string()));
  }

  void set_core_pmus(bool SimPmu::*quirk, bool value) {
    if (std::ranges::count(machine_.pmus, SimPmu::Kind::kCore, &SimPmu::kind) == 0) {
      throw InputError("that fault is a core PMU's, and the machine has none");
    }
    for (SimPmu& pmu : machine_.pmus) {
      if (pmu.kind == SimPmu::Kind::kCore) pmu.*quirk = value;
    }
  }

  SimMachine& machine_;
};

}  // namespace

SimMachine simulated_machine(const Sysfs& sysfs) {
  SimMachine machine{.online = online_cpus(sysfs), .clock = SimClock::kByCalls};
  std::vector<Cpu> described;
  for (const int n : numbered_entries(sysfs, kCpuFolder, "cpu")) {
    if (n <= CpuMap::kHighestNumber) described.push_back(Cpu{n});
  }
  const std::optional<CpuMap> possible = read_cpu_file(sysfs, kCpuFolder + "/possible");
  machine.possible = merge(machine.online, possible.value_or(CpuMap(std::move(described))));
  machine.pmus = read_pmus(sysfs);
  const std::string path = kFactsFolder + "/nmi_watchdog";
  const std::string watchdog = sysfs.read(path).value_or("0");
  if (watchdog != "0" && watchdog != "1") {
    throw InputError(fmt::format("{} holds '{:.80}', which is not 0 or 1", path, watchdog));
  }
  machine.nmi_watchdog = watchdog == "1";
  return machine;
}

void add_fault(SimMachine& machine, const SimFault& fault) {
  std::visit(FaultAdder(machine), fault);
}

std::vector<std::string> missed_faults(const SimMachine& machine) {
  std::vector<std::string> texts;
  if (!std::ranges::all_of(machine.refused, &RefusedOpen::has_happened)) {
    texts.emplace_back("a fault 'refuse' never happened: no such event was opened");
  }
  if (!std::ranges::all_of(machine.in_error, &PinnedInError::has_happened)) {
    texts.emplace_back("a fault 'pinned-error' never happened: no such event was pinned and on");
  }
  for (const GoesOffline& fault : machine.going_offline) {
    if (!machine.online.contains(fault.cpu)) continue;
    texts.push_back(fmt::format("CPU {} never went offline: the clock did not take step {}",
                                number(fault.cpu), fault.step));
  }
  return texts;
}

}  // namespace perfrig::harness
