// Every metric that perf 7.3 can compute on a built-in machine. docs/metrics.md explains the
// differences that are allowed here.

#include "suites/support/figures.h"
#include "suites/support/perf_metrics.h"

namespace perfrig::harness {
namespace {

// A machine with a model has hundreds of metrics, so each test takes every `parts`th.
struct ShareOfMetrics {
  std::string machine;
  std::size_t part = 0;
  std::size_t parts = 1;

  friend void PrintTo(const ShareOfMetrics& share, std::ostream* out) { *out << share.machine; }
};

class EveryMetricOfPerf : public testing::TestWithParam<ShareOfMetrics> {};

// perf sets one kind's count against the other's, or against one of the whole machine.
bool mixes_kinds(const PrintedMetric& perfs, const PrintedMetric& ours) {
  return perfs.kinds.contains("cpu_atom") && perfs.kinds.contains("cpu_core") &&
         (ours.kinds.size() == 1 || ours.kinds.contains(""));
}

TEST_P(EveryMetricOfPerf, HasTheSameValueInStat) {
#ifndef __x86_64__
  GTEST_SKIP() << "only an x86 perf has these machines' metrics";
#endif
  SKIP_WITHOUT_PERF("7.3");
  SKIP_WITHOUT_METRICS("7.3");
  const auto& [machine, part, parts] = GetParam();
  const MetricsBesidePerf both(machine, fetched_metrics("7.3"));
  std::map<std::string, int> tally;
  for (std::size_t at = 0; const std::string& name : both.perfs_names()) {
    if (at++ % parts != part) continue;
    const PrintedMetric perfs = both.perfs(name);
    if (perfs.values.empty()) {
      ++tally["without a value in perf"];
      continue;
    }
    const PrintedMetric ours = both.ours(name, perfs.seconds);
    if (agree(perfs, ours)) {
      ++tally["equal"];
    } else if (ours.text.find(name + " (2)") != std::string::npos && is_among(perfs, ours)) {
      ++tally["defined twice"];
    } else if (name.starts_with("lpm_") && ours.values.size() == 1 && mixes_kinds(perfs, ours)) {
      ++tally["in which perf mixes kinds of core"];
    } else if (ours.values.size() == perfs.values.size() &&
               perfs.text.find("OCR.DEMAND_RFO.L3_MISS/offcore_rsp=") != std::string::npos) {
      ++tally["in which perf adds a term's bits to the event's own"];
    } else if (ours.values.size() == perfs.values.size() && both.needs_tsc_frequency(name)) {
      ++tally["apart by the TSC's frequency"];
    } else {
      ADD_FAILURE() << name << "\nperf:\n" << perfs.text << "perfrig:\n" << ours.text;
    }
  }
  EXPECT_GT(tally["equal"], 0);
  for (const auto& [what, count] : tally) publish_figure("metrics " + what + ", sim", count);
}

std::vector<ShareOfMetrics> shares_of_metrics() {
  std::vector<ShareOfMetrics> shares;
  for (const BuiltInMachine& machine : built_in_machines()) {
    const std::size_t parts = machine.text.find("cpuid =") == std::string_view::npos ? 1 : 10;
    for (std::size_t part = 0; part < parts; ++part) {
      shares.push_back({std::string(machine.name), part, parts});
    }
  }
  return shares;
}

INSTANTIATE_TEST_SUITE_P(Machines, EveryMetricOfPerf, testing::ValuesIn(shares_of_metrics()),
                         [](const auto& share) {
                           std::string name = share.param.machine;
                           std::ranges::replace(name, '-', '_');
                           return name + "_" + std::to_string(share.param.part);
                         });

}  // namespace
}  // namespace perfrig::harness
