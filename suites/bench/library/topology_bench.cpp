#include <benchmark/benchmark.h>

#include "harness/snapshots/generator.h"
#include "perfrig/topology/topology.h"

namespace perfrig::harness {
namespace {

void merge_cpu_maps(benchmark::State& state) {
  std::array<std::vector<Cpu>, 2> halves;
  for (int cpu = 0; cpu < state.range(0); ++cpu)
    halves.at(cpu % 2 == 0 ? 0 : 1).push_back(Cpu{cpu});
  const CpuMap even(halves[0]);
  const CpuMap odd(halves[1]);
  while (state.KeepRunning()) benchmark::DoNotOptimize(merge(even, odd));
  state.SetComplexityN(state.range(0));
}
BENCHMARK(merge_cpu_maps)->Range(8, 8192)->Complexity();

// Packages of 64 CPUs: 13, and ten times as many.
void load_generated_topology(benchmark::State& state) {
  const MemorySysfs sysfs = generate_machine(
      {.packages = static_cast<int>(state.range(0) / 64), .cores = 32, .threads = 2});
  while (state.KeepRunning()) benchmark::DoNotOptimize(load_topology(sysfs));
}
BENCHMARK(load_generated_topology)->Arg(832)->Arg(8320)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace perfrig::harness
