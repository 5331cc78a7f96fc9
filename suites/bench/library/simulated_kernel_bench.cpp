#include <benchmark/benchmark.h>

#include "harness/sim/simulated_kernel.h"
#include "harness/snapshots/built_in.h"

namespace perfrig::harness {
namespace {

// Distinct hardware events on every CPU, multiplexed, from open to close.
void simulate_counting(benchmark::State& state) {
  const SimMachine machine = simulated_machine(plain_machine(static_cast<int>(state.range(0))));
  perf_event_attr attr{.type = PERF_TYPE_RAW};
  attr.disabled = true;
  std::array<std::uint64_t, 1> count{};
  while (state.KeepRunning()) {
    SimulatedKernel kernel(machine);
    std::vector<int> fds;
    for (const Cpu cpu : machine.online) {
      for (std::int64_t event = 0; event < state.range(1); ++event) {
        attr.config = 0x1000 + static_cast<std::uint64_t>(event);
        fds.push_back(kernel.open(attr, {.cpu = cpu}, std::nullopt));
      }
    }
    for (const int fd : fds) kernel.enable(fd);
    for (const int fd : fds) kernel.disable(fd);
    for (const int fd : fds) kernel.read(fd, count);
    for (const int fd : fds) kernel.close(fd);
    if (count[0] == 0) state.SkipWithError("the last event counted nothing");
  }
}
BENCHMARK(simulate_counting)->Args({94, 640})->Args({1024, 64})->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace perfrig::harness
