// What comparing real builds costs, and what timing their phases adds to them.
#include <benchmark/benchmark.h>

#include "harness/compare/builds/host_build.h"
#include "harness/compare/probes/cross_call_probe.h"
#include "harness/compare/strategies/prepared_host.h"
#include "harness/statistics/interval.h"
#include "harness/statistics/robust.h"
#include "suites/bench/library/forking.h"
#include "suites/support/builds.h"

namespace perfrig::harness {
namespace {

void three_builds_on_sim(benchmark::State& state) {
  const std::string old_perf = fetched_perf("6.12");
  const std::string new_perf = fetched_perf("7.3");
  if (old_perf.empty() || new_perf.empty() || !find_program("time")) {
    return state.SkipWithError("needs perf 6.12 and 7.3 from scripts/fetch-perf, and GNU time");
  }
  while (state.KeepRunning()) {
    const Finished done = run_command(
        {.arguments = {"time", "-f", "%M", perfrig_program(), "compare", "--on", "sim", "--cpus",
                       "2,4,8,16,32,64,128,256,512,1024", "--events", "64", "--perf", old_perf,
                       "--perf", new_perf, "--perf", new_perf + " --no-affinity"},
         .limit = std::chrono::minutes(10)});
    if (!done.ok()) return state.SkipWithError(done.err.c_str());
    state.SetIterationTime(std::chrono::duration<double>(done.wall).count());
    state.counters["peak_mib"] = parse_number<double>(words(done.err).back()).value() / 1024;
  }
}
BENCHMARK(three_builds_on_sim)->Iterations(1)->UseManualTime()->Unit(benchmark::kSecond);

// The whole of perf's run with the marker, as a ratio to the same without.
void marker_in_perf(benchmark::State& state) {
  if (const auto why = why_not_cpu_wide(2)) return state.SkipWithError(why->c_str());
  if (fetched_perf("7.3").empty()) return state.SkipWithError("needs scripts/fetch-perf 7.3");
  const PreparedHost host;
  const CrossCallProbe held(CrossCallProbe::Of::kThisThread);
  const Scenario scenario{.cpus = 2, .events = static_cast<int>(state.range(0))};
  const Command command =
      host_stat_command(identify_builds({fetched_perf("7.3")}).front(), scenario, host.usable());
  PhaseProbe probe(command, 12 * static_cast<std::size_t>(scenario.events) + 256);
  probe.run();
  std::array<std::vector<double>, 2> times;
  while (state.KeepRunning()) {
    const std::size_t first = times[0].size() % 2;
    for (const std::size_t marked : {first, 1 - first}) {
      const Finished done = marked == 1 ? probe.run().finished : run_command(command);
      times.at(marked).push_back(static_cast<double>(done.wall.count()));
    }
  }
  state.counters["with_over_without"] = median(pair_ratios(times[1], times[0]));
}
BENCHMARK(marker_in_perf)
    ->Setup(trim_heap)
    ->Arg(4)
    ->Arg(64)
    ->Arg(640)
    ->Iterations(40)
    ->Unit(benchmark::kMillisecond);

// The marker's time for each phase of `affinity`, as a ratio to what that strategy's own clock
// gives without it. Open and close are left out: the program has other events to open.
void marker_against_own_clock(benchmark::State& state) {
  if (const auto why = why_not_cpu_wide(2)) return state.SkipWithError(why->c_str());
  const CrossCallProbe held(CrossCallProbe::Of::kThisThread);
  const Command command{.arguments = {perfrig_program(), "compare", "--on=host", "--cpus=2",
                                      "--events=64", "--strategies=affinity", "--pairs=1",
                                      "--no-warm-up", "--json", "-"}};
  const Scenario scenario{.cpus = 2, .events = 64};
  // The same trial, without the probes whose reads the marker would take for the strategy's.
  Command untimed = command;
  untimed.arguments.emplace_back("--untimed=1");
  PhaseProbe probe(untimed, 4096);
  probe.run();
  std::map<Phase, std::vector<double>> ratios;
  while (state.KeepRunning()) {
    const harness::Run plain = run_of(run_command(command));
    const CostByPhase marked = probe.run().costs;
    if (marked.empty()) return state.SkipWithError("the marker found no phases");
    for (const Phase phase : {Phase::kEnable, Phase::kRead, Phase::kDisable}) {
      const auto own = RowIndex(plain).value(scenario.key({"affinity"}, phase, Quantity::kTime));
      ratios[phase].push_back(marked.at(phase).figures.at(Quantity::kTime) / own.value());
    }
  }
  for (const auto& [phase, samples] : ratios) state.counters[name(phase)] = median(samples);
}
BENCHMARK(marker_against_own_clock)->Iterations(60)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace perfrig::harness
