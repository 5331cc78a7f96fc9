// Finds what each core PMU can count, and tries a check on each PMU and on each of its CPUs.
#pragma once

#include "harness/check/machine/workloads.h"

namespace perfrig::harness::machine_checks {

struct CorePmu {
  const LiveMachine& machine;
  std::string name;
  // Its online CPUs on which this process may run, and the rest.
  CpuMap cpus;
  CpuMap out_of_reach;
  // Of a thread. Each is absent if the PMU lacks it, but there are instructions or cycles.
  std::optional<Event> instructions;
  std::optional<Event> branches;
  std::optional<Event> cycles;
  // The events leave out the kernel. Some PMUs cannot.
  bool user_only = true;

  // The steadier of instructions and cycles.
  const Event& any_event() const { return instructions ? *instructions : cycles.value(); }
};

// Ends a check as a skip, for something that the machine does not have.
[[noreturn]] void machine_lacks(const std::string& reason);

// The worst of the judgements. During each, the thread stays on that PMU's CPUs.
Judgement on_each_pmu(const LiveMachine& machine,
                      const std::function<Judgement(const CorePmu&)>& judge);

// Measures `attempt` on all of the PMU's CPUs at once, in a thread on each. Gives the worst
// judgement, with the CPUs that share its result.
Judgement on_each_cpu(const CorePmu& pmu, const std::function<Judgement()>& attempt);

// How many copies of `event` the kernel accepts as one group.
std::size_t largest_group(const LiveMachine& machine, const Event& event);

// The largest group of `event`, up to `most`, that keeps its counters while it is enabled.
std::optional<Counters> open_fullest_group(const LiveMachine& machine, const Event& event,
                                           std::size_t most);

}  // namespace perfrig::harness::machine_checks
