// What `stat -M all` costs before it opens anything, and a whole `stat -M` beside perf's.
#include <benchmark/benchmark.h>

#include <cstdlib>

#include "suites/bench/library/forking.h"
#include "suites/support/metric_models.h"
#include "suites/support/perf_metrics.h"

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

// The host's CPU time for the whole of `simulate` with `stat -a -M TopdownL1 true`, the two in
// turn.
void topdown_beside_perf(benchmark::State& state) {
  const std::string perf = fetched_perf("7.3");
  const std::string arch = fetched_metrics("7.3");
  if (perf.empty() || arch.empty()) {
    return state.SkipWithError("needs scripts/fetch-perf 7.3 and scripts/fetch-metrics 7.3");
  }
  std::map<std::string, std::vector<double>> times;
  while (state.KeepRunning()) {
    for (const std::string subject : {"perf", "perfrig"}) {
      Command command{.arguments = {perfrig_program(), "simulate", "--machine", "sapphire-rapids",
                                    "--", subject == "perf" ? perf : perfrig_program(), "stat"},
                      .before_exec = keep_mounts_private};
      std::vector<std::string>& all = command.arguments;
      if (subject != "perf") all.insert(all.end(), {"--metrics-file", arch});
      all.insert(all.end(), {"-a", "-M", "TopdownL1", "true"});
      const Finished done = run_command(command);
      if (!done.ok() || done.err.find("tma_retiring") == std::string::npos) {
        return state.SkipWithError((subject + " failed: " + done.err).c_str());
      }
      times[subject].push_back(std::chrono::duration<double, std::milli>(done.cpu).count());
    }
  }
  for (auto& [subject, all] : times) {
    std::ranges::sort(all);
    state.counters[subject + "_median_cpu_ms"] = all[all.size() / 2];
  }
}
BENCHMARK(topdown_beside_perf)->Setup(trim_heap)->Iterations(41)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace perfrig::harness
