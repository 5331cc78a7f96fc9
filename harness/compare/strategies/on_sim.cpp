#include "harness/compare/strategies/on_sim.h"

#include "harness/compare/strategies/trial.h"
#include "harness/report/text_format.h"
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
    Simulation sim({.online = cpus}, seed);
    for (const Cpu cpu : cpus) {
      if (scenario.load == Load::kBusy && cpu != cpus.front()) sim.kernel.hold(cpu);
    }
    const TrialRig rig{sim.kernel, sim.executor, sim.tally, [&] { return sim.kernel.ipis(); }};
    results +=
        {.measurements = rows_of_trials(scenario, side, {run_trial(rig, scenario, side, cpus)})};
  }
  return results;
}

}  // namespace perfrig::harness
