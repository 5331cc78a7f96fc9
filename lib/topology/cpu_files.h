// The files in which sysfs names CPUs. Reading them is cheap: none of this loads a topology.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "perfrig/cpumap/cpu_map.h"
#include "perfrig/kernel/sysfs.h"

namespace perfrig {

inline const std::string kCpuFolder = "devices/system/cpu";
inline const std::string kNodeFolder = "devices/system/node";
inline const std::string kPmuFolder = "bus/event_source/devices";

// Such as "devices/system/cpu/cpu3".
std::string cpu_folder(Cpu cpu);

// The CPUs of cpu/online, which is one read. Without that file, those that have a folder and are
// not marked offline in it. Throws InputError if there are none, or the list is damaged.
CpuMap online_cpus(const Sysfs& sysfs);

// The ascending numbers N of the entries of `folder` that are named `prefix`N.
std::vector<int> numbered_entries(const Sysfs& sysfs, std::string_view folder,
                                  std::string_view prefix);

// The names in kPmuFolder that have a `type`. A dump may have links that lead nowhere.
std::vector<std::string> pmu_folders(const Sysfs& sysfs);

// The integer in a file, if it has one.
std::optional<int> read_integer(const Sysfs& sysfs, std::string_view path);

// A mask such as "00000001,000000f0", of any width. Throws ParseError.
CpuMap parse_cpu_mask(std::string_view mask);

enum class CpuNotation { kList, kMask };

// The CPUs in `text`, which is that of the file `path`. Throws InputError, naming the file.
CpuMap parse_cpu_file(std::string_view path, std::string_view text, CpuNotation notation);

// The same for a file that may be absent.
std::optional<CpuMap> read_cpu_file(const Sysfs& sysfs, std::string_view path,
                                    CpuNotation notation = CpuNotation::kList);

}  // namespace perfrig
