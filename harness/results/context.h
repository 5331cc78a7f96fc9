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
std::string machine_key(const Platform& platform, long cpus);

// The kernel and machine key of a machine that need not be this one.
Context context_of(const MachineSummary& machine);

// The value of the first such line of a /proc/cpuinfo; empty if it has none.
std::string_view cpuinfo_field(std::string_view cpuinfo, std::string_view field);
// The processor's name in it, without a clock speed; empty if it has none.
std::string cpu_model_in(std::string_view cpuinfo);
std::string without_clock_speed(std::string_view model);

// The name that the hypervisor gives itself; empty if none does.
std::string running_hypervisor();

}  // namespace perfrig::harness
