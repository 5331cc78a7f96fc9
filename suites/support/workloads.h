// Runs one of `machine verify`'s known workloads.
#pragma once

#include <algorithm>
#include <stdexcept>

#include "harness/check/machine/workloads.h"

namespace perfrig::harness::machine_checks {

inline Judgement judged(const std::vector<Workload>& topic, const std::string& name,
                        const LiveMachine& machine) {
  const auto check = std::ranges::find(topic, name, &Workload::name);
  if (check == topic.end()) throw std::invalid_argument("there is no workload " + name);
  return check->judge(machine);
}

}  // namespace perfrig::harness::machine_checks
