// A real perf on this machine's kernel. Its calls are counted under strace, and its time and IPIs
// are taken in other runs, without it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/compare/builds/build.h"
#include "harness/compare/builds/growth.h"
#include "harness/compare/probes/phase_probe.h"

namespace perfrig::harness {

// What strace shows of one run of `command`. Throws as run_straced() does.
struct TracedStat {
  Finished finished;
  CostByPhase costs;
  std::size_t calls_on_events = 0;
};
TracedStat trace_phases(const Command& command);

// The build's command for the lowest CPUs of `usable`.
Command host_stat_command(const Subject& build, const Scenario& scenario, const CpuMap& usable);

class HostBuild {
 public:
  // Counts the calls of `traced_runs` runs, and finds the passes.
  HostBuild(const Subject& build, const Scenario& scenario, const CpuMap& usable,
            std::size_t traced_runs);

  // Empty if the phases cannot be told apart.
  CostByPhase time_once();

  // Without runs if strace cannot work here.
  const BuildCalls& calls() const { return calls_; }
  // What could not be measured, and why.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  std::optional<std::size_t> count_calls(const CpuMap& usable, std::size_t runs);
  MarkedRun run_marked();
  void give_up_timing(const std::string& why);

  const Subject& build_;
  const Scenario& scenario_;
  BuildCalls calls_;
  std::optional<PhaseProbe> probe_;
  std::vector<std::string> notes_;
};

}  // namespace perfrig::harness
