// Each phase under each strategy, on two CPUs of the host.
#include <benchmark/benchmark.h>

#include "harness/compare/strategies/on_sim.h"
#include "harness/compare/strategies/prepared_host.h"
#include "harness/compare/strategies/sweep.h"
#include "harness/compare/strategies/trial.h"
#include "harness/results/names.h"
#include "harness/results/row_index.h"
#include "perfrig/counting/strategy.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

void time_phase(benchmark::State& state, const std::string& strategy, std::size_t phase) {
  if (const auto why = why_not_cpu_wide(2)) return state.SkipWithError(why->c_str());
  const PreparedHost host;
  const CpuMap cpus = host.usable().lowest(2);
  SyscallTally tally;
  const TrialRig rig{linux_kernel(), thread_executor(), tally, [] { return std::nullopt; }, true};
  const Scenario cell{.cpus = 2, .events = static_cast<int>(state.range(0))};
  while (state.KeepRunning()) {
    PreparedHost::start_on(cpus);
    const CostByPhase costs = run_trial(rig, cell, {strategy}, cpus);
    const Results trial{.measurements = cost_rows({&costs, 1}, cell.key({strategy}))};
    const Key time = cell.key({strategy}, kPhases.at(phase), Quantity::kTime);
    state.SetIterationTime(RowIndex(trial).value(time).value() / 1e9);
  }
}

const bool phases_registered = [] {
  for (const std::string& strategy : strategy_names()) {
    for (std::size_t phase = 0; phase < kPhases.size(); ++phase) {
      // Every iteration pays for all phases, so their number is not left to the shortest.
      benchmark::RegisterBenchmark(("host/" + strategy + "/" + name(kPhases.at(phase))).c_str(),
                                   time_phase, strategy, phase)
          ->Arg(64)
          ->Arg(640)
          ->Iterations(5)
          ->UseManualTime()
          ->Unit(benchmark::kMicrosecond);
    }
  }
  return true;
}();

// What the simulator itself costs to run, which should grow with the CPUs and no faster.
void run_simulator(benchmark::State& state) {
  const Sweep sweep{.strategies = {"naive", "affinity"},
                    .cpus = {static_cast<int>(state.range(0))}};
  while (state.KeepRunning()) {
    for (const Scenario& scenario : sim_scenarios(sweep, {})) measure_on_sim(scenario, {}, 0);
  }
  state.SetComplexityN(state.range(0));
}
BENCHMARK(run_simulator)
    ->RangeMultiplier(4)
    ->Range(64, 4096)
    ->Complexity()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace perfrig::harness
