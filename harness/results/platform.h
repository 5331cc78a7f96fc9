// What a machine is and runs, apart from its topology. Nothing in it tells one host from another of
// its kind. What a snapshot does not say is empty.
#pragma once

#include <map>
#include <string>

namespace perfrig::harness {

enum class Hypervisor {
  // The snapshot does not say.
  kUnknown,
  // Bare metal on x86. Elsewhere, a hypervisor may also go unseen.
  kNoneSeen,
  kKvm,
  // QEMU's emulator or, outside x86, QEMU with any accelerator.
  kQemu,
  kXen,
  kVmware,
  kHyperV,
  kVirtualBox,
  kOther,
};

struct Platform {
  // Such as "AMD EPYC 7B13", without a clock speed.
  std::string model;
  // As perf spells it: "GenuineIntel-6-8F-8", perhaps without the stepping, or Arm's MIDR.
  std::string cpuid;
  // Such as "0x2b000590"; several, between commas, if the CPUs disagree.
  std::string microcode;
  // As `uname -r` prints it.
  std::string kernel;
  // Its own name for itself, such as "KVM"; or one of the two words below.
  std::string hypervisor;
  // Files of /proc/sys/kernel that govern perf, such as perf_event_paranoid, and their texts.
  std::map<std::string, std::string> settings;

  friend bool operator==(const Platform&, const Platform&) = default;
};

inline constexpr const char* kNoHypervisor = "none";
inline constexpr const char* kUnnamedHypervisor = "virtual";

Hypervisor hypervisor_of(const Platform& platform);

}  // namespace perfrig::harness
