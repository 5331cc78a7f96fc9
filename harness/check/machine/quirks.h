// Tells a platform's harmless quirk from a fault. Each function is asked about something that a
// rule has found, and gives the reason why healthy machines show it, or nothing. A quirk is known
// by its shape where that is enough, since a snapshot need not name its processor.
#pragma once

#include <string_view>

#include "perfrig/kernel/sysfs.h"
#include "perfrig/topology/topology.h"

namespace perfrig::harness::machine_checks {

// Why a finding is normal, and what it means for perf. Empty if it is a fault.
using Quirk = std::string_view;

class Quirks {
 public:
  // Both must outlive it.
  Quirks(const Sysfs& sysfs, const Topology& topology);

  // In these four, `a` and `b` have one id; or they are the same unit, which has several.
  Quirk of_package_ids(const Unit& a, const Unit& b) const;
  Quirk of_die_ids(const Unit& a, const Unit& b) const;
  Quirk of_core_ids(const Unit& a, const Unit& b) const;
  Quirk of_cache_ids(const CacheLevel& level, const Unit& a, const Unit& b) const;

  Quirk of_overlapping_nodes(const Unit& a, const Unit& b) const;
  Quirk of_node_across_packages(const Unit& node) const;
  Quirk of_cache_across_packages(const CacheLevel& level, const Unit& cache) const;
  Quirk of_core_with_several(const CacheLevel& l1, const Unit& core) const;
  Quirk of_cache_list_unlike_mask(const CpuMap& list, const CpuMap& mask) const;
  // For cpu/smt/active being 0 beside cores of several CPUs.
  Quirk of_inactive_smt() const;

 private:
  enum class Maker { kUnknown, kAmd, kOtherX86, kArm, kS390, kOther };

  void identify();
  bool may_be(Maker maker) const { return maker_ == maker || maker_ == Maker::kUnknown; }
  bool may_be_power() const { return may_be(Maker::kOther); }
  const CacheLevel* cache_level(int level, std::string_view type) const;
  bool are_unlike_cores(Cpu a, Cpu b) const;
  bool is_compute_unit(const Unit& core) const;
  bool is_big_core(const Unit& core) const;
  bool has_apic_ids(const Unit& cache) const;
  bool links_to_one_node(const CpuMap& cpus) const;

  const Sysfs& sysfs_;
  const Topology& topology_;
  Maker maker_ = Maker::kUnknown;
  // Before Zen 2.
  bool early_amd_ = false;
};

}  // namespace perfrig::harness::machine_checks
