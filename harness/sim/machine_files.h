// What a program reads about a simulated machine, other than the files of its snapshot.
#pragma once

#include <map>
#include <string>

#include "harness/sim/sim_machine.h"

namespace perfrig::harness {

// Whole texts by absolute path: /proc/cpuinfo, the settings of perf and the watchdog under
// /proc/sys/kernel, the list of online CPUs, and the other lists and types that perf needs under
// /sys if the snapshot lacks them.
std::map<std::string, std::string> machine_files(const Sysfs& sysfs, const SimMachine& machine);

// The value of PERF_CPUID, by which perf picks its events and metrics. For a snapshot that does
// not name its processor, one that matches no model, so that the host's never shows through.
std::string perf_cpuid(const Sysfs& sysfs);

}  // namespace perfrig::harness
