#include "perfrig/events/parser.h"
#include "perfrig/support/error.h"
#include "suites/support/metric_models.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string kNeverGrouped = R"("MetricConstraint": "NO_GROUP_EVENTS")";

class MetricPlan : public testing::Test {
 protected:
  std::vector<BoundMetric> plan(const MetricModel& model, const std::string& selection = "all") {
    return plan_metrics(model, selection, {}, catalogue_, list_);
  }

  MemorySysfs sysfs_ = intel_server_pmus(3);
  EventCatalogue catalogue_{sysfs_};
  EventList list_;
};

TEST_F(MetricPlan, AMetricsEventsFormOneWeakGroupWithToolEventsOutside) {
  const auto bound = plan(model_of({{"rate", "(cycles + instructions) / duration_time"}}));
  EXPECT_THAT(group_texts(list_), ElementsAre("{cycles,instructions}:W", "duration_time"));
  const std::vector<std::optional<double>> counts = {10, 20, 1.5e9};
  EXPECT_EQ(evaluate_metric(bound[0], counts).value, 20);
}

TEST_F(MetricPlan, LargerMetricsGoFirstAndSmallerOnesShare) {
  const auto bound = plan(model_of({{"small", "cycles / duration_time + user_time + system_time"},
                                    {"overlap", "cycles / branches"},
                                    {"large", "cs + instructions + cycles + duration_time"}}));
  EXPECT_THAT(group_texts(list_), ElementsAre("{cs,instructions,cycles}:W", "duration_time",
                                              "{cycles,branches}:W", "user_time", "system_time"));
  EXPECT_EQ(bound[0].metric.name, "small");
  EXPECT_THAT(bound[0].events[0].positions, ElementsAre(2));
  EXPECT_THAT(bound[1].events[0].positions, ElementsAre(4));
}

TEST_F(MetricPlan, MetricsThatMayNotGroupShareSingleEventsOnly) {
  plan(model_of({{"grouped", "cycles + instructions + cs"},
                 {"a", "cycles / instructions", kNeverGrouped},
                 {"b", "cycles / branches", kNeverGrouped}}));
  EXPECT_THAT(group_texts(list_),
              ElementsAre("{cycles,instructions,cs}:W", "cycles", "instructions", "branches"));
}

TEST_F(MetricPlan, AModifierMakesOtherEvents) {
  plan(model_of({{"m", "cycles"}}), "m:u,m:k");
  ASSERT_EQ(list_.size(), 2);
  EXPECT_TRUE(list_[0].exclude_kernel && !list_[0].exclude_user);
  EXPECT_TRUE(list_[1].exclude_user && !list_[1].exclude_kernel);
}

TEST_F(MetricPlan, SlotsLeadsTheTopdownEventsEvenWhereNothingElseGroups) {
  plan(model_of({{"a", R"(topdown\-retiring / cycles + 0 * cpu@slots@)"},
                 {"b", R"(topdown\-fe\-bound / cycles + 0 * slots)", kNeverGrouped}}));
  EXPECT_THAT(group_texts(list_), ElementsAre("{cpu/slots/,topdown-retiring,cycles}:W",
                                              "{slots,topdown-fe-bound}:W", "cycles"));
}

TEST_F(MetricPlan, AFilesEventsGoThroughThePmusFormatAndMerge) {
  const auto bound = plan(parse_metrics(R"([
    {"EventName": "CAS.RD", "EventCode": "4", "UMask": "0x103", "Unit": "iMC", "PerPkg": "1"},
    {"MetricName": "sum", "MetricExpr": "cas.rd"},
    {"MetricName": "mean", "MetricExpr": "CAS.RD / source_count(CAS.RD) "}])",
                                        "imc.json"));
  ASSERT_EQ(list_.size(), 3);
  EXPECT_EQ(list_[2].config, 0x1'0000'0304);
  EXPECT_TRUE(list_[2].per_package);
  std::vector<std::optional<double>> counts = {10, 20, 60};
  EXPECT_EQ(evaluate_metric(bound[0], counts).value, 90);
  EXPECT_EQ(evaluate_metric(bound[1], counts).value, 30);
  counts[2].reset();
  EXPECT_EQ(evaluate_metric(bound[1], counts).value, 15);
}

TEST_F(MetricPlan, AHybridMetricCountsOnItsOwnKindOfCore) {
  sysfs_ = {};
  add_pmu_text(sysfs_, {"cpu_core", {{"cpus", "0-3"}, {"events/clks", "event=1"}}});
  add_pmu_text(sysfs_, {"cpu_atom", {{"cpus", "4-7"}, {"events/clks", "event=2"}}});
  const auto bound = plan(
      model_of({{"m", "clks", R"("Unit": "cpu_core")"}, {"m", "clks", R"("Unit": "cpu_atom")"}}));
  const auto counts =
      counts_for(list_, [](const Event& event) { return event.config == 1 ? 7 : 9; });
  EXPECT_EQ(evaluate_metric(bound[0], counts).value, 7);
  EXPECT_EQ(evaluate_metric(bound[1], counts).value, 9);
}

TEST_F(MetricPlan, HasEventAsksTheCatalogue) {
  plan(model_of({{"m", "(slots if has_event(slots) else cs) + (tx if has_event(tx) else 0)"}}));
  EXPECT_THAT(group_texts(list_), ElementsAre("slots"));
}

TEST_F(MetricPlan, AThresholdUsesCountersThatAreThereAndAddsNone) {
  const auto model =
      model_of({{"m", "cycles", R"("MetricThreshold": "other > 5")"}, {"other", "cs"}});
  const auto six = [](const Event&) { return 6; };
  const auto alone = plan(model, "m");
  EXPECT_EQ(list_.size(), 1);
  EXPECT_EQ(evaluate_metric(alone[0], counts_for(list_, six)).past_threshold, std::nullopt);
  const auto both = plan(model, "all");
  EXPECT_EQ(evaluate_metric(both[0], counts_for(list_, six)).past_threshold, true);
}

TEST_F(MetricPlan, AnUnknownEventIsNamedWithItsMetric) {
  EXPECT_THAT(message_of<InputError>([&] {
                plan(model_of({{"IPC", "instructons / cycles"}}));
              }),
              AllOf(HasSubstr("metric 'IPC'"), HasSubstr("did you mean 'instructions'")));
}

TEST_F(MetricPlan, RefusesToGrowTheListPastItsLimit) {
  for (std::size_t i = 0; i < kMostEvents; ++i) list_.add({});
  EXPECT_THAT(message_of<InputError>([&] {
                plan(model_of({{"m", "cycles"}}));
              }),
              HasSubstr("select fewer metrics"));
}

}  // namespace
}  // namespace perfrig::harness
