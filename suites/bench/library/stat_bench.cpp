// `perfrig stat` beside perf 7.3, as whole processes, in alternating order; and `adaptive` beside
// the floor. Each also runs without merging, as hardware events must.
#include <benchmark/benchmark.h>

#include "harness/compare/strategies/trial.h"
#include "harness/statistics/interval.h"
#include "harness/statistics/robust.h"
#include "harness/system/mounts.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"
#include "suites/bench/library/forking.h"
#include "suites/support/builds.h"
#include "suites/support/floor.h"

namespace perfrig::harness {
namespace {

// Through GNU time, because a child's peak is at least what its parent held at the fork.
double peak_kib_of(Command command) {
  command.arguments.insert(command.arguments.begin(), {"time", "-f", "%M"});
  const Finished done = run_command(command);
  return parse_number<double>(words(done.err).back()).value();
}

// perfrig's command and perf's, for the events and the merging of the benchmark's arguments.
std::optional<std::array<Command, 2>> stat_commands(benchmark::State& state) {
  const std::string perf = fetched_perf("7.3");
  std::optional<std::string> why = why_not_cpu_wide(1);
  if (perf.empty() || !find_program("time")) why = "needs scripts/fetch-perf 7.3, and GNU time";
  if (why) {
    state.SkipWithError(why->c_str());
    return std::nullopt;
  }
  keep_mounts_private();
  std::vector<std::string> names;
  for (const Event& event : software_events(static_cast<int>(state.range(0)))) {
    names.push_back(event.name);
  }
  std::array<Command, 2> commands;
  commands[0].arguments = {perfrig_program(), "stat", "-a", "-e", join(names, ",")};
  commands[1] = commands[0];
  commands[1].arguments[0] = perf;
  if (state.range(1) == 0) commands[0].arguments.emplace_back("--no-merge-groups");
  return commands;
}

Finished run_with(Command command, const std::vector<std::string>& more) {
  command.arguments.insert(command.arguments.end(), more.begin(), more.end());
  Finished done = run_command(command);
  if (!done.ok()) throw Error("stat failed: " + done.err);
  return done;
}

// Reports perfrig's seconds, and how many times as many perf takes.
void take_turns(benchmark::State& state, const std::array<Command, 2>& commands,
                const auto& seconds_of) {
  std::array<std::vector<double>, 2> seconds;
  while (state.KeepRunning()) {
    const std::size_t first = seconds[0].size() % 2;
    for (const std::size_t side : {first, 1 - first}) {
      seconds.at(side).push_back(
          std::chrono::duration<double>(seconds_of(commands.at(side))).count());
    }
    state.SetIterationTime(seconds[0].back());
  }
  state.counters["perf_over_perfrig"] = median(pair_ratios(seconds[1], seconds[0]));
}

void stat_beside_perf(benchmark::State& state) {
  auto commands = stat_commands(state);
  if (!commands) return;
  for (Command& command : *commands) command.arguments.emplace_back("true");
  take_turns(state, *commands, [](const Command& command) { return run_with(command, {}).wall; });
  state.counters["peak_kib"] = peak_kib_of((*commands)[0]);
  state.counters["perf_peak_kib"] = peak_kib_of((*commands)[1]);
}
BENCHMARK(stat_beside_perf)
    ->Setup(trim_heap)
    ->ArgNames({"events", "merged"})
    ->ArgsProduct({{4, 640}, {1, 0}})
    ->Iterations(40)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);

// The CPU time of one more interval. Both print to a file, which perf buffers, unlike its standard
// error.
void interval_beside_perf(benchmark::State& state) {
  const auto commands = stat_commands(state);
  if (!commands) return;
  const ScratchFolder folder;
  take_turns(state, *commands, [&](const Command& command) {
    const auto cpu_of = [&](const char* intervals) {
      return run_with(command, {"-o", folder / "counts", "-I", "10", "--interval-count", intervals})
          .cpu;
    };
    return (cpu_of("101") - cpu_of("1")) / 100;
  });
}
BENCHMARK(interval_beside_perf)
    ->Setup(trim_heap)
    ->ArgNames({"events", "merged"})
    ->ArgsProduct({{640}, {1, 0}})
    ->Iterations(5)
    ->UseManualTime()
    ->Unit(benchmark::kMicrosecond);

void adaptive_beside_floor(benchmark::State& state) {
  if (const auto why = why_not_cpu_wide(2)) return state.SkipWithError(why->c_str());
  while (state.KeepRunning()) {
    const FloorRatios ratios = adaptive_against_floor(640, 31);
    state.counters["merged"] = median(ratios.merged);
    state.counters["unmerged"] = median(ratios.unmerged);
  }
}
BENCHMARK(adaptive_beside_floor)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace perfrig::harness
