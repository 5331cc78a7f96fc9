#include "harness/compare/strategies/on_sim.h"

#include "harness/compare/strategies/trial.h"
#include "harness/report/text_format.h"
#include "harness/results/row_index.h"
#include "harness/sim/simulation.h"
#include "harness/system/memory.h"
#include "harness/system/progress.h"

namespace perfrig::harness {

Results measure_on_sim(const Scenario& scenario, const CpuMap& online, std::uint64_t seed) {
  show_progress("sim, " + label(scenario));
  const Activity doing("simulating " + label(scenario));
  const auto count = static_cast<std::size_t>(scenario.cpus);
  const CpuMap cpus = online.empty() ? CpuMap::first(count) : online.lowest(count);
  Results results;
  for (const Side& side : scenario.sides) {
    if (is_build(side.subject)) continue;
    Simulation sim({.online = cpus}, seed);
    for (const Cpu cpu : cpus) {
      if (scenario.load == Load::kBusy && cpu != cpus.front()) sim.kernel.hold(cpu);
    }
    const TrialRig rig{sim.kernel, sim.executor, sim.tally, [&] { return sim.kernel.ipis(); }};
    const CostByPhase costs = run_trial(rig, scenario, side, cpus);
    results += {.measurements = cost_rows({&costs, 1}, scenario.key(side))};
  }
  return results;
}

}  // namespace perfrig::harness
