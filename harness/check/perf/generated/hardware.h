// The machines of the cases, as the oracle knows them. It reads their files itself, so that no
// mistake in the library's topology or encoding is made on both sides.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/check/perf/generated/features.h"
#include "harness/sim/sim_machine.h"
#include "perfrig/kernel/memory_sysfs.h"

namespace perfrig::harness::generated {

class Hardware {
 public:
  // `machine` is a feature of the dimension kMachine. What it gives lasts as long as the program.
  static const Hardware& of(Feature machine);

  explicit Hardware(Feature machine);

  const Sysfs& sysfs() const { return sysfs_; }
  const SimMachine& model() const { return model_; }
  const CpuMap& online() const { return model_.online; }
  // What `perfrig simulate` takes for it.
  const std::vector<std::string>& options() const { return options_; }

  // The label of the row that counts this CPU, such as "S1-D0-C4"; empty for kGlobal.
  std::string label(Cpu cpu, Feature aggregation) const;

  // Null if there is none.
  const SimPmu* pmu(std::string_view name) const;
  std::vector<const SimPmu*> pmus(SimPmu::Kind kind) const;
  bool is_hybrid() const { return pmus(SimPmu::Kind::kCore).size() > 1; }

  // A file of the PMU's folder, such as "events/hops.unit".
  std::optional<std::string> file(const SimPmu& pmu, const std::string& path) const;
  std::vector<std::string> aliases(const SimPmu& pmu) const;
  // How many bits each field of its format has.
  std::map<std::string, std::size_t> fields(const SimPmu& pmu) const;
  // `terms` has fields, config words and aliases, separated by commas. A later one wins.
  EventCode encode(const SimPmu& pmu, std::string_view terms) const;

 private:
  int number_in(Cpu cpu, const std::string& path) const;
  std::string cache_label(Cpu cpu, int level) const;
  void apply(const SimPmu& pmu, std::string_view terms, EventCode& code) const;

  MemorySysfs sysfs_;
  SimMachine model_;
  std::vector<std::string> options_;
};

}  // namespace perfrig::harness::generated
