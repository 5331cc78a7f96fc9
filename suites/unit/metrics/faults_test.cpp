// What newer files hold, and what becomes of the entries that are not understood.
#include <linux/perf_event.h>

#include <cmath>

#include "perfrig/events/parser.h"
#include "perfrig/support/error.h"
#include "suites/support/metric_models.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class NewerFiles : public testing::Test {
 protected:
  std::vector<BoundMetric> plan(const std::string& events, const std::vector<MetricText>& metrics,
                                const std::string& selection = "all") {
    MetricModel model = model_of(metrics);
    append_metrics(model, parse_metrics(events, "events.json"));
    return plan_metrics(model, selection, {}, catalogue_, list_);
  }

  double value_on_twos(const BoundMetric& metric) const {
    return evaluate_metric(metric, counts_for(list_, [](const Event&) { return 2; })).value;
  }

  MemorySysfs sysfs_ = intel_server_pmus(3);
  EventCatalogue catalogue_{sysfs_};
  EventList list_;
};

TEST_F(NewerFiles, TermsBetweenTwoAtSignsNeedNoBackslash) {
  EXPECT_THAT(parse_expression(R"(min(msr@tsc\,cpu=cpu_atom@,E@umask=3,name=F@k))").names,
              ElementsAre("msr/tsc,cpu=cpu_atom/", "E/umask=3,name=F/k"));
  EXPECT_THROW(parse_expression("a@b=1"), ParseError);
}

TEST_F(NewerFiles, AFaultFailsTheMetricsThatUseItAndNoOthers) {
  const auto bound = plan(R"([{"EventName": "odd", "EventCode": "1", "MSRIndex": "0x10"}])",
                          {{"fine", "cycles", R"("MetricThreshold": "broken > 0")"},
                           {"broken", "future(cycles)"},
                           {"user", "broken + instructions"},
                           {"by_event", "branches + (odd if has_event(odd) else 0)"},
                           {"loop", "loop + cs"}});
  EXPECT_THAT(group_texts(list_), ElementsAre("cycles"));
  EXPECT_EQ(value_on_twos(bound[0]), 2);
  EXPECT_THAT(bound[2].metric.fault, HasSubstr("metric 'broken': MetricExpr, position 1"));
  EXPECT_THAT(bound[3].metric.fault, HasSubstr("events.json: event 'odd': unknown MSRIndex"));
  EXPECT_THAT(bound[4].metric.fault, HasSubstr("cycle: loop -> loop"));
  for (std::size_t at = 1; at < bound.size(); ++at)
    EXPECT_TRUE(std::isnan(value_on_twos(bound[at])));
}

TEST_F(NewerFiles, AnItemWithNoSoundMetricIsRefused) {
  EXPECT_THAT(message_of<InputError>([&] {
                plan("[]", {{"a", "cs"}, {"b", "$"}}, "a,b");
              }),
              HasSubstr("metric 'b'"));
}

TEST_F(NewerFiles, AFieldThatMaySelectAnotherEventIsNeverPassedOver) {
  define_events(parse_metrics(R"([
    {"EventName": "a", "FutureCode": "0"}, {"EventName": "b", "EventCode": "1", "UMaskExt": "0x2"},
    {"EventName": "c", "Slot": "7"}, {"EventName": "d", "EventCode": "1", "Speculative": "1",
     "UMaskExt": "0x00"}])",
                              "f"),
                catalogue_);
  for (const char* name : {"a", "b", "cpu/c/"}) {
    EXPECT_THAT(message_of<InputError>([&] { parse_events(name, catalogue_); }),
                HasSubstr("may select another event"));
  }
  EXPECT_EQ(parse_events("d", catalogue_)[0].config, 1);
}

TEST_F(NewerFiles, ALegacyCodeIsAGenericEventAndNotARawOne) {
  define_events(parse_metrics(R"([{"EventName": "clock", "LegacyConfigCode": "0"},
    {"EventName": "miss", "LegacyCacheCode": "0x010002"}])",
                              "f"),
                catalogue_);
  const EventList events = parse_events("clock,miss", catalogue_);
  EXPECT_EQ(events[0].type, PERF_TYPE_HARDWARE);
  EXPECT_EQ(events[1].type, PERF_TYPE_HW_CACHE);
  EXPECT_EQ(events[1].config, 0x10002);
}

TEST_F(NewerFiles, AnEventIsNotGivenToAPmuOfAnotherIdentifier) {
  add_pmu_text(sysfs_, {"ddr", {{"identifier", "B2"}}});
  define_events(parse_metrics(R"([
    {"EventName": "e", "Unit": "ddr", "EventCode": "1", "Compat": "A.*"},
    {"EventName": "e", "Unit": "ddr", "EventCode": "2", "Compat": "B.*"}])",
                              "f"),
                catalogue_);
  EXPECT_EQ(parse_events("e", catalogue_)[0].config, 2);
}

TEST_F(NewerFiles, ALatencyIsTheFilesMeanAndWithoutOneIsNeverZero) {
  const auto bound = plan(R"([{"EventName": "miss", "EventCode": "1", "RetirementLatencyMean": 2.5},
                              {"EventName": "hit", "EventCode": "2"}])",
                          {{"a", "miss * miss:R + cpu@miss@R"}, {"b", "hit * hit:R"}});
  const auto counts = counts_for(
      list_, [](const Event& event) { return event.tool ? event.constant : std::optional(2.0); });
  EXPECT_EQ(evaluate_metric(bound[0], counts).value, 7.5);
  EXPECT_TRUE(std::isnan(evaluate_metric(bound[1], counts).value));
}

TEST_F(NewerFiles, AHybridModelsMetricComesForEachKindThatHasAllThatItCounts) {
  sysfs_ = {};
  add_pmu_text(sysfs_, {"cpu_core", {{"cpus", "0-3"}}});
  add_pmu_text(sysfs_, {"cpu_atom", {{"cpus", "4-7"}}});
  std::vector<std::string> copies;
  for (const BoundMetric& bound : plan(
           R"([{"EventName": "big", "EventCode": "1", "Unit": "cpu_core"}])",
           {{"each", "cycles / duration_time"}, {"one", "big / cycles"}, {"sum", "cycles / cs"}})) {
    copies.push_back(bound.metric.name + " " + bound.metric.pmu);
  }
  EXPECT_THAT(copies, ElementsAre("each cpu_atom", "each cpu_core", "one cpu_core", "sum "));
}

TEST_F(NewerFiles, TheConstraintOnThresholdsLetsAMetricGroup) {
  const MetricModel model = model_of({{"m", "a", R"("MetricConstraint": "NO_THRESHOLD_AND_NMI")"}});
  EXPECT_TRUE(select_metrics(model, "m", {.nmi_watchdog = true}).at(0).grouped);
}

TEST_F(NewerFiles, AMereRepeatOfAMetricGoesAndAnotherOfItsNameIsNumbered) {
  const auto bound =
      plan("[]", {{"m", "cs"}, {"m", "cs if has_event(cs) else 0"}, {"m", "2 * cs"}});
  ASSERT_EQ(bound.size(), 2);
  EXPECT_EQ(bound[1].metric.name, "m (2)");
}

}  // namespace
}  // namespace perfrig::harness
