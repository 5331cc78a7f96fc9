// Every metric that perf 7.3 can compute on a built-in machine. docs/metrics.md explains the
// differences that are allowed here.

#include "suites/support/figures.h"
#include "suites/support/perf_metrics.h"

namespace perfrig::harness {
namespace {

class EveryMetricOfPerf : public testing::TestWithParam<std::string> {};

TEST_P(EveryMetricOfPerf, HasTheSameValueInStat) {
#ifndef __x86_64__
  GTEST_SKIP() << "only an x86 perf has these machines' metrics";
#endif
  SKIP_WITHOUT_PERF("7.3");
  SKIP_WITHOUT_METRICS("7.3");
  const MetricsBesidePerf both(GetParam(), fetched_metrics("7.3"));
  std::map<std::string, int> tally;
  for (const std::string& name : both.perfs_names()) {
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
    } else if (ours.values.size() == perfs.values.size() && both.needs_tsc_frequency(name)) {
      ++tally["apart by the TSC's frequency"];
    } else {
      ADD_FAILURE() << name << "\nperf:\n" << perfs.text << "perfrig:\n" << ours.text;
    }
  }
  EXPECT_GT(tally["equal"], 3);
  for (const auto& [what, count] : tally) publish_figure("metrics " + what + ", sim", count);
}

std::vector<std::string> built_in_machine_names() {
  std::vector<std::string> names;
  for (const BuiltInMachine& machine : built_in_machines()) names.emplace_back(machine.name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Machines, EveryMetricOfPerf, testing::ValuesIn(built_in_machine_names()),
                         [](const auto& machine) {
                           std::string name = machine.param;
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

}  // namespace
}  // namespace perfrig::harness
