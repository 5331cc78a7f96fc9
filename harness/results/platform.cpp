#include "harness/results/platform.h"

#include <utility>

#include "perfrig/support/text.h"

namespace perfrig::harness {

Hypervisor hypervisor_of(const Platform& platform) {
  using enum Hypervisor;
  const std::string name = to_lower(platform.hypervisor);
  if (name.empty()) return kUnknown;
  if (name == kNoHypervisor) return kNoneSeen;
  // "Linux KVM Hv" is KVM with Hyper-V's interface.
  for (const auto& [word, kind] : {std::pair{"kvm", kKvm},
                                   {"tcg", kQemu},
                                   {"qemu", kQemu},
                                   {"xen", kXen},
                                   {"vmware", kVmware},
                                   {"microsoft", kHyperV},
                                   {"vbox", kVirtualBox}}) {
    if (contains(name, word)) return kind;
  }
  return kOther;
}

}  // namespace perfrig::harness
