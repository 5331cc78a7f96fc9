// The names of the files in which a CPU lists those that share something with it.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "perfrig/topology/cpu_files.h"

namespace perfrig {

struct SetFile {
  std::string_view name;
  CpuNotation notation;
};

// Each array has files that must name the same set, in the order in which they are tried. Lists
// come first, because a mask's length grows with the machine.
inline constexpr std::array<SetFile, 4> kCoreFiles{{{"thread_siblings_list", CpuNotation::kList},
                                                    {"core_cpus_list", CpuNotation::kList},
                                                    {"thread_siblings", CpuNotation::kMask},
                                                    {"core_cpus", CpuNotation::kMask}}};
inline constexpr std::array<SetFile, 2> kClusterFiles{
    {{"cluster_cpus_list", CpuNotation::kList}, {"cluster_cpus", CpuNotation::kMask}}};
inline constexpr std::array<SetFile, 2> kDieFiles{
    {{"die_cpus_list", CpuNotation::kList}, {"die_cpus", CpuNotation::kMask}}};
inline constexpr std::array<SetFile, 4> kPackageFiles{{{"core_siblings_list", CpuNotation::kList},
                                                       {"package_cpus_list", CpuNotation::kList},
                                                       {"core_siblings", CpuNotation::kMask},
                                                       {"package_cpus", CpuNotation::kMask}}};
inline constexpr std::array<SetFile, 2> kCacheFiles{
    {{"shared_cpu_list", CpuNotation::kList}, {"shared_cpu_map", CpuNotation::kMask}}};
inline constexpr std::array<SetFile, 2> kNodeFiles{
    {{"cpulist", CpuNotation::kList}, {"cpumap", CpuNotation::kMask}}};

// A kind of unit that cpuN/topology/ describes.
struct SiblingLevel {
  std::string_view noun;
  std::span<const SetFile> sets;
  std::string_view id;
  // An id of -1 says that the architecture has no such unit, and the set is a placeholder.
  bool optional = false;
};

inline constexpr SiblingLevel kCoreLevel{"core", kCoreFiles, "core_id"};
inline constexpr SiblingLevel kClusterLevel{"cluster", kClusterFiles, "cluster_id", true};
inline constexpr SiblingLevel kDieLevel{"die", kDieFiles, "die_id", true};
inline constexpr SiblingLevel kPackageLevel{"package", kPackageFiles, "physical_package_id"};

}  // namespace perfrig
