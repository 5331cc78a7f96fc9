#include "harness/compare/strategies/prepared_host.h"

#include "harness/compare/probes/all_open.h"
#include "harness/compare/strategies/trial.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/support/error.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness {

PreparedHost::PreparedHost() {
  try {
    held_.emplace(software_events(4), Target{.cpus = pinning_.allowed().lowest(1)},
                  CountingOptions{.strategy = "naive"});
    require_all_open(*held_);
  } catch (const Unavailable& error) {
    throw Unavailable(error.what() + std::string(", or use --on sim or --on guest"), error.code());
  }
  pinning_.move_to(online_cpus(FolderSysfs("/sys")));
  usable_ = allowed_cpus();
  // Or the first trial to need more would pay for it.
  const DescriptorLimit limit = linux_kernel().descriptor_limit();
  linux_kernel().set_descriptor_limit({limit.hard, limit.hard});
}

void PreparedHost::start_on(const CpuMap& cpus) {
  confine_thread(cpus.lowest(1));
  confine_thread(cpus);
}

}  // namespace perfrig::harness
