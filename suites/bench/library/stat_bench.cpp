// `perfrig stat` beside the installed `perf stat`, as whole processes, in alternating order.
#include <benchmark/benchmark.h>

#include "harness/compare/strategies/trial.h"
#include "harness/statistics/interval.h"
#include "harness/statistics/robust.h"
#include "harness/system/mounts.h"
#include "perfrig/support/text.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

// Through GNU time, because a child's peak is at least what its parent held at the fork.
double peak_kib_of(Command command) {
  command.arguments.insert(command.arguments.begin(), {"time", "-f", "%M"});
  const Finished done = run_command(command);
  return parse_number<double>(words(done.err).back()).value();
}

void stat_beside_perf(benchmark::State& state) {
  if (const auto why = why_not_cpu_wide(1)) return state.SkipWithError(why->c_str());
  const std::optional<std::string> perf = find_program("perf");
  if (!perf || !find_program("time")) return state.SkipWithError("needs perf and GNU time");
  keep_mounts_private();

  std::vector<std::string> names;
  for (const Event& event : software_events(static_cast<int>(state.range(0)))) {
    names.push_back(event.name);
  }
  std::array<Command, 2> commands;
  for (const std::size_t side : {0U, 1U}) {
    commands.at(side).arguments = {
        side == 0 ? perfrig_program() : *perf, "stat", "-a", "-e", join(names, ","), "true"};
  }
  std::array<std::vector<double>, 2> seconds;
  while (state.KeepRunning()) {
    const std::size_t first = seconds[0].size() % 2;
    for (const std::size_t side : {first, 1 - first}) {
      const Finished done = run_command(commands.at(side));
      if (!done.ok()) return state.SkipWithError(("stat failed: " + done.err).c_str());
      seconds.at(side).push_back(std::chrono::duration<double>(done.wall).count());
    }
    state.SetIterationTime(seconds[0].back());
  }
  state.counters["speedup_over_perf"] = median(pair_ratios(seconds[1], seconds[0]));
  state.counters["peak_kib"] = peak_kib_of(commands[0]);
  state.counters["perf_peak_kib"] = peak_kib_of(commands[1]);
}
BENCHMARK(stat_beside_perf)
    ->Arg(4)
    ->Arg(640)
    ->Iterations(30)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace perfrig::harness
