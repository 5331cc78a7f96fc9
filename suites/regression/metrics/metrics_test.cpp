// Faults that perf's metrics once had, each as the input that showed it.
#include <algorithm>
#include <cmath>

#include "harness/snapshots/generator.h"
#include "perfrig/events/parser.h"
#include "suites/support/metric_models.h"
#include "suites/support/simulated_stat.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::ElementsAre;
using NamedCounts = std::map<std::string, std::optional<double>>;
using NamedValues = std::map<std::string, double>;

// Plans `selection` behind the user's own `events`, and evaluates it. The user's events count -1,
// so a metric that takes one of them for its own is found out.
NamedValues values_of(const std::vector<MetricText>& metrics, const std::string& selection,
                      const NamedCounts& by_name, const std::string& events = "") {
  MemorySysfs sysfs;
  PmuText pmu{"cpu"};
  for (const auto& [name, count] : by_name) {
    pmu.files.emplace_back("events/" + name, "event=" + std::to_string(pmu.files.size() + 1));
  }
  add_pmu_text(sysfs, pmu);
  EventCatalogue catalogue(sysfs);
  EventList list = events.empty() ? EventList() : parse_events(events, catalogue);
  const std::size_t users = list.size();
  const auto bound = plan_metrics(model_of(metrics), selection, {}, catalogue, list);
  auto counts = counts_for(list, [&](const Event& event) { return by_name.at(event.name); });
  std::fill_n(counts.begin(), users, -1);
  NamedValues values;
  for (const BoundMetric& metric : bound) {
    values[metric.metric.name] = evaluate_metric(metric, counts).value;
  }
  return values;
}

const NamedCounts kCounts = {{"c3", 10},     {"c6", 30},    {"tsc", 100},
                             {"slots", 800}, {"inst", 400}, {"clk", 200}};

TEST(MetricGroups, EveryMetricOfAGroupFindsItsEvents) {
  const std::string power = R"("MetricGroup": "Power")";
  EXPECT_EQ(values_of({{"light", "c3 / tsc", power},
                       {"deep", "c6 / tsc", power},
                       {"ticks", "tsc", power},
                       {"IPC", "inst / clk"}},
                      "Power", kCounts),
            (NamedValues{{"light", 0.1}, {"deep", 0.3}, {"ticks", 100}}));
}

TEST(MetricGroups, MetricOnlyPrintsEveryColumnInEveryInterval) {
  SimulatedStat stat({.cores = 2});
  stat.on_call = [&](const SimCall& call) {
    if (call.kind == SimCall::Kind::kRead) stat.during_run();
    return 0;
  };
  const auto rows = stat.run("-a -x, --metric-only -M Software -I 1 --interval-count 2");
  ASSERT_EQ(rows.size(), 3);
  for (const std::string& row : {rows[1], rows[2]}) {
    EXPECT_THAT(row, testing::MatchesRegex(" *[0-9.]+,([0-9.]+,){5}")) << rows[0];
  }
}

TEST(MetricGroups, MatchingHoldsForAnyOrderOfMetricsAndEvents) {
  const std::vector<MetricText> metrics = {
      {"a", "inst / clk"}, {"b", "clk / inst"}, {"c", "slots - clk / tsc"}, {"d", "tsc / clk"}};
  std::vector<std::string> items = {"a", "b", "c", "d"};
  do {
    EXPECT_EQ(values_of(metrics, join(items, ","), kCounts),
              (NamedValues{{"a", 2}, {"b", 0.5}, {"c", 798}, {"d", 0.5}}));
  } while (std::next_permutation(items.begin(), items.end()));
}

TEST(MetricGroups, RepeatedEventsDoNotConfuseMatching) {
  EXPECT_EQ(values_of({{"m", "inst / clk + inst / inst"}}, "m", kCounts, "inst,clk,{inst,clk}"),
            (NamedValues{{"m", 3}}));
}

TEST(MetricGroups, OneMetricsEventsMayBeASubsetOfAnothers) {
  EXPECT_EQ(values_of({{"small", "clk / tsc"}, {"large", "c3 + tsc + inst + clk"}}, "all", kCounts),
            (NamedValues{{"small", 2}, {"large", 710}}));
}

// The list is slots, inst, inst, clk: a scan for the second metric starts on the first's `inst`.
TEST(ShippedBugs, RestartSkipsNoEventOfTheSecondMetric) {
  EXPECT_EQ(values_of({{"UPI", "slots / inst"}, {"IPC", "inst / clk"}}, "UPI,IPC", kCounts),
            (NamedValues{{"UPI", 2}, {"IPC", 2}}));
}

TEST(ShippedBugs, UnsupportedEventEntersAsNaNAndZeroAsZero) {
  const NamedValues values =
      values_of({{"sum", "inst + absent"},
                 {"ratio", "d_ratio(inst, absent)"},
                 {"larger", "max(inst, absent)"},
                 {"fine", "inst + idle"}},
                "all", {{"inst", 400}, {"absent", std::nullopt}, {"idle", 0}});
  EXPECT_TRUE(std::isnan(values.at("sum")));
  EXPECT_TRUE(std::isnan(values.at("ratio")));
  EXPECT_TRUE(std::isnan(values.at("larger")));
  EXPECT_EQ(values.at("fine"), 400);
}

// Two cores. With two threads each, they are CPUs 0 and 2, and 1 and 3.
std::vector<std::string> core_clock_events(int threads, bool system_wide, const char* listed) {
  const auto model = model_of(
      {{"core_clocks", "own / 2 * (1 + alone / reference) if #core_wide < 1 else whole_core"},
       {"whole_core", "both / 2 if #SMT_on else own"}});
  const auto cpus = listed != nullptr ? std::optional(CpuMap::parse(listed)) : std::nullopt;
  const MemorySysfs sysfs = generate_machine({.cores = 2, .threads = threads});
  return select_metrics(model, "core_clocks", read_metric_facts(sysfs, system_wide, cpus))[0]
      .events;
}

TEST(CoreWideMetric, NeedsOneEventWhereWholeCoresAreCounted) {
  EXPECT_THAT(core_clock_events(2, true, nullptr), ElementsAre("both"));
  EXPECT_THAT(core_clock_events(2, true, "0,2"), ElementsAre("both"));
  EXPECT_THAT(core_clock_events(1, true, "0"), ElementsAre("own"));
}

TEST(CoreWideMetric, NeedsThreeEventsWhereTheListSplitsACore) {
  EXPECT_THAT(core_clock_events(2, true, "0"), ElementsAre("own", "alone", "reference"));
  EXPECT_THAT(core_clock_events(2, true, "0-2"), ElementsAre("own", "alone", "reference"));
}

TEST(CoreWideMetric, NeedsThreeEventsForATaskEvenWithoutSmt) {
  EXPECT_THAT(core_clock_events(2, false, nullptr), ElementsAre("own", "alone", "reference"));
  EXPECT_THAT(core_clock_events(1, false, nullptr), ElementsAre("own", "alone", "reference"));
}

}  // namespace
}  // namespace perfrig::harness
