// When and where a run is made.
#pragma once

#include <string>
#include <string_view>

#include "harness/results/run.h"

namespace perfrig::harness {

// The date, kernel and machine key, here and now.
Context current_context();

// The kind of machine that has this /proc/cpuinfo, such as "AMD EPYC 7B13, 2 CPUs, KVM". It is the
// same on every machine of a fleet. `hypervisor` is empty on bare metal.
std::string machine_key(std::string_view cpuinfo, long cpus, std::string_view hypervisor);

}  // namespace perfrig::harness
