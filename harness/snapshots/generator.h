// Makes up the sysfs of a regular machine of any size up to twice Linux's largest.
#pragma once

#include <string>

#include "perfrig/cpumap/cpu_map.h"
#include "perfrig/kernel/memory_sysfs.h"

namespace perfrig::harness {

struct MachineShape {
  int packages = 1;
  // Each of these is per unit of the one before.
  int dies = 1;
  int cores = 1;
  int threads = 1;
  // A core's threads have adjacent numbers, as on POWER, and not a machine's cores apart, as on
  // x86.
  bool adjacent_threads = false;
  // These are present but not online; like the kernel, the generator leaves them out of every set.
  CpuMap offline;
  // Sets are written as hexadecimal masks only, as by old kernels, and not as lists only.
  bool masks = false;
};

// Each core has an L1d, an L1i and an L2; each die has an L3 and is a NUMA node. Core ids start
// again in each package. The only PMU is `software`. Throws InputError for an impossible shape.
MemorySysfs generate_machine(const MachineShape& shape);

}  // namespace perfrig::harness
