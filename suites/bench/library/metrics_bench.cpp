// What `stat -M all` costs before it opens anything.
#include <benchmark/benchmark.h>

#include <cstdlib>

#include "suites/support/metric_models.h"

namespace perfrig::harness {
namespace {

template <typename Load>
void plan_all_metrics(benchmark::State& state, Load load) {
  const MemorySysfs sysfs = intel_server_pmus(8);
  while (state.KeepRunning()) {
    EventCatalogue catalogue(sysfs);
    EventList list;
    const auto bound = plan_metrics(load(), "all", {}, catalogue, list);
    state.counters["metrics"] = static_cast<double>(bound.size());
    state.counters["events"] = static_cast<double>(list.size());
  }
}

// A tree like the top-down one: each metric is a share of its parent, and adds an event.
void plan_metric_tree(benchmark::State& state) {
  std::vector<MetricText> metrics = {{"m0", "instructions / cycles"}};
  for (std::int64_t i = 1; i < state.range(0); ++i) {
    metrics.push_back({"m" + std::to_string(i), "m" + std::to_string((i - 1) / 4) + " * r" +
                                                    std::to_string(i) + " / cycles"});
  }
  const std::string json = metrics_json(metrics);
  plan_all_metrics(state, [&] { return parse_metrics(json, "tree"); });
}
BENCHMARK(plan_metric_tree)->Arg(30)->Arg(300)->Arg(3000)->Unit(benchmark::kMillisecond);

void plan_linux_model(benchmark::State& state, const std::string& folder) {
  plan_all_metrics(state, [&] { return load_metrics(folder); });
}

// Linux's largest models, where PERFRIG_PMU_EVENTS says that they are.
[[maybe_unused]] const bool kLinuxModelsRegistered = [] {
  const char* arch = std::getenv("PERFRIG_PMU_EVENTS");
  if (arch == nullptr || *arch == '\0') return false;
  for (const std::string model : {"cascadelakex", "icelakex", "sapphirerapids"}) {
    benchmark::RegisterBenchmark(("plan_linux_model/" + model).c_str(), plan_linux_model,
                                 arch + ("/x86/" + model))
        ->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
}  // namespace perfrig::harness
