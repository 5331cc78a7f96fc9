#include "harness/measure/strategies/host_stage.h"

#include "harness/measure/strategies/cell.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/support/error.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness {
namespace {

int run_within(const CpuMap& cpus) {
  return linux_kernel().set_affinity({cpus.begin(), cpus.end()});
}

}  // namespace

HostStage::HostStage() {
  Kernel& kernel = linux_kernel();
  kernel.get_affinity(callers_);
  try {
    held_.emplace(SweepCell{.events = 4}.event_list(), Target{.cpus = callers_.lowest(1)},
                  CountingOptions{.strategy = "naive"});
    const EventStatus& status = held_->status(0);
    if (status.state != EventStatus::State::kOpen) throw Unavailable(status.reason, status.code);
  } catch (const Unavailable& error) {
    throw Unavailable(error.what() + std::string(", or use --on sim or --on guest"), error.code());
  }
  run_within(online_cpus(FolderSysfs("/sys")));
  kernel.get_affinity(usable_);
  // Or the first trial to need more would pay for it.
  const DescriptorLimit limit = kernel.descriptor_limit();
  kernel.set_descriptor_limit({limit.hard, limit.hard});
}

HostStage::~HostStage() { run_within(callers_); }

void HostStage::start_on(const CpuMap& cpus) {
  for (const CpuMap& mask : {cpus.lowest(1), cpus}) {
    if (const int result = run_within(mask); result != 0) {
      throw Error(with_errno("cannot move to CPU " + mask.to_string(), -result), -result);
    }
  }
}

HostLoad::HostLoad(const std::string& load, const CpuMap& cpus) {
  if (load == "busy") spinner_.emplace(subtract(cpus, cpus.lowest(1)), std::chrono::hours(2));
}

void HostLoad::require_unbroken() const {
  if (spinner_ && !spinner_->spinning()) throw Error("a spinner ended before the measurement did");
}

}  // namespace perfrig::harness
