#include "harness/measure/strategies/on_sim.h"

#include "harness/measure/strategies/trial.h"
#include "harness/sim/simulation.h"
#include "harness/system/progress.h"

namespace perfrig::harness {

void measure_on_sim(const std::vector<SweepCell>& cells, const CpuMap& online, Run& run) {
  for (const SweepCell& cell : cells) {
    show_progress(cell.describe());
    const auto count = static_cast<std::size_t>(cell.cpus);
    const CpuMap cpus = online.empty() ? CpuMap::first(count) : online.lowest(count);
    for (const Contender& contender : cell.contenders) {
      Simulation sim({.online = cpus}, run.context.seed);
      for (const Cpu cpu : cpus) {
        if (cell.load == "busy" && cpu != cpus.front()) sim.kernel.hold(cpu);
      }
      const TrialRig rig{sim.kernel, sim.executor, sim.tally, [&] { return sim.kernel.ipis(); }};
      std::ranges::move(rows_of_trials(cell, contender, {run_trial(rig, cell, contender, cpus)}),
                        std::back_inserter(run.measurements));
    }
  }
}

}  // namespace perfrig::harness
