// Made-up machines, which perf reads through SYSFS_PATH while it counts on the real CPUs. Their
// events are the kernel's cpu-clock under other names, so every count follows from the time.
#pragma once

#include <string>

#include "harness/check/perf/lab.h"

namespace perfrig::harness::conformance {

// The real machine's, whatever SYSFS_PATH says.
CpuMap real_online_cpus();

enum class Layout {
  // One die and one node; each two CPUs are the threads of a core.
  kOnePackage,
  // The first CPU has a package and a node to itself; no SMT.
  kTwoPackages,
  // The real machine's topology, with made-up PMUs alone.
  kReal,
};

// A tree in the lab's folder, which the lab's commands see from now on.
class MadeUpSysfs {
 public:
  MadeUpSysfs(Lab& lab, Layout layout);

  // `path` is relative to the tree.
  void set(const std::string& path, const std::string& text) const;

  // The PMU `rig`, whose events count nanoseconds: plain, pkg (per package), snap (a snapshot) and
  // scaled (by kScale, in Widgets).
  void add_clock_pmu() const;
  static constexpr double kScale = 2.5e-5;

  // The PMU `rig`, whose event `tsc` counts on `cpumask` alone. It has the type of the real msr
  // PMU, because perf 6.12 imposes a type 1 PMU's mask on cpu-clock too.
  void add_masked_pmu(const CpuMap& cpumask) const;

 private:
  void add_topology(Layout layout) const;

  Lab& lab_;
  std::string root_;
};

// Makes numbers in the lab's commands have a decimal comma, and a point between thousands.
void use_comma_locale(Lab& lab);

}  // namespace perfrig::harness::conformance
