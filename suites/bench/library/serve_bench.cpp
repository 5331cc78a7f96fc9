// The installed perf under `perfrig simulate`, as a whole process.
#include <benchmark/benchmark.h>

#include "perfrig/support/text.h"
#include "suites/bench/library/forking.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

// The arguments are CPUs and events.
void simulate_perf_stat(benchmark::State& state) {
  if (!find_program("perf") || !find_program("prlimit")) {
    return state.SkipWithError("needs perf and prlimit");
  }
  const std::vector<std::string> events(static_cast<std::size_t>(state.range(1)), "cycles");
  const Command command{{"prlimit", "--nofile=4096", perfrig_program(), "simulate", "--cpus",
                         std::to_string(state.range(0)), "perf", "stat", "-a", "-e",
                         join(events, ","), "true"}};
  while (state.KeepRunning()) {
    const Finished done = run_command(command);
    if (!done.ok()) return state.SkipWithError(("perf failed: " + done.err).c_str());
    state.SetIterationTime(std::chrono::duration<double>(done.wall).count());
  }
}
BENCHMARK(simulate_perf_stat)
    ->Setup(trim_heap)
    ->Args({32, 1})
    ->Args({94, 640})
    ->Args({1024, 64})
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace perfrig::harness
