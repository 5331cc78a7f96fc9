#include <cmath>

#include "perfrig/support/error.h"
#include "suites/support/metric_models.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::vector<MetricText> kGroupedMetrics = {
    {"IPC", "instructions / cycles", R"("MetricGroup": "Summary; Pipeline")"},
    {"IPC_kernel", "instructions:k / cycles:k", R"("MetricGroup": "OS;")"},
    {"Rate", "cycles / duration_time", R"("MetricGroup": "Summary")"},
    {"Loner", "cs", R"("MetricGroup": "")"}};

std::vector<std::string> selected_names(const std::string& list) {
  std::vector<std::string> names;
  for (const auto& metric : select_metrics(model_of(kGroupedMetrics), list, {})) {
    names.push_back(metric.name);
  }
  return names;
}

std::string selection_refusal(const std::vector<MetricText>& metrics, const std::string& list) {
  return message_of<InputError>([&] { select_metrics(model_of(metrics), list, {}); });
}

std::vector<std::string> needed_events(const std::string& formula, const MetricFacts& facts = {}) {
  return select_metrics(model_of({{"m", formula}}), "m", facts)[0].events;
}

// m0 is `first`, and each further one is `next` with every '$' standing for the one before.
std::vector<MetricText> metric_chain(std::size_t links, const std::string& first,
                                     const std::string& next) {
  std::vector<MetricText> metrics = {{"m0", first}};
  for (std::size_t i = 1; i <= links; ++i) {
    std::string formula;
    for (const char letter : next)
      formula += letter == '$' ? metrics.back().name : std::string{letter};
    metrics.push_back({"m" + std::to_string(i), formula});
  }
  return metrics;
}

std::string sum_of_events(std::size_t count, const std::string& before = "e",
                          const std::string& after = "") {
  std::vector<std::string> names(count, before);
  for (std::size_t i = 0; i < count; ++i) names[i] += std::to_string(i) + after;
  return join(names, "+");
}

TEST(MetricSelection, AnItemEqualsAWholeNameOrGroupInAnyCase) {
  EXPECT_THAT(selected_names("ipc"), ElementsAre("IPC"));
  EXPECT_THAT(selected_names("SUMMARY"), ElementsAre("IPC", "Rate"));
  EXPECT_THAT(selected_names("pipeline"), ElementsAre("IPC"));
  EXPECT_THAT(selection_refusal(kGroupedMetrics, "Summ"), HasSubstr("no metric or group 'Summ'"));
}

TEST(MetricSelection, AllIsEverythingAndNoGroupIsTheRest) {
  EXPECT_THAT(selected_names("ALL"), ElementsAre("IPC", "IPC_kernel", "Rate", "Loner"));
  EXPECT_THAT(selected_names("No_group"), ElementsAre("Loner"));
}

TEST(MetricSelection, FollowsTheItemsAndListsAMetricOnce) {
  EXPECT_THAT(selected_names("Rate, Summary,,Rate,"), ElementsAre("Rate", "IPC"));
}

TEST(MetricSelection, OneItemThatSelectsNothingIsAnError) {
  EXPECT_THAT(selection_refusal(kGroupedMetrics, "IPC,Sumary"),
              HasSubstr("'Sumary' in test.json; did you mean 'Summary'?"));
  EXPECT_THAT(selection_refusal(kGroupedMetrics, "IPC:z"), HasSubstr("come modifiers"));
  EXPECT_THAT(selection_refusal(kGroupedMetrics, " ,"), HasSubstr("names nothing"));
  EXPECT_THAT(selection_refusal({}, "all"), HasSubstr("holds no metrics"));
}

TEST(MetricSelection, AModifierGoesOnEveryEventButTheTools) {
  const auto metrics = select_metrics(model_of(kGroupedMetrics), "Summary:u,IPC", {});
  ASSERT_EQ(metrics.size(), 3);
  EXPECT_THAT(metrics[0].events, ElementsAre("instructions:u", "cycles:u"));
  EXPECT_THAT(metrics[1].events, ElementsAre("cycles:u", "duration_time"));
  EXPECT_THAT(metrics[2].events, ElementsAre("instructions", "cycles"));
}

TEST(NeededEvents, EachIsListedOnceInTheFormulasOrder) {
  EXPECT_THAT(needed_events("b / (A + B) + source_count(c) * a"), ElementsAre("b", "A", "c"));
}

TEST(NeededEvents, AConstantConditionNeedsOnlyItsBranch) {
  const MetricFacts facts{.literals = {{"#smt_on", 1}, {"#num_dies", 2}}};
  EXPECT_THAT(needed_events("a if #SMT_on else b", facts), ElementsAre("a"));
  EXPECT_THAT(needed_events("a if #num_dies * 2 < 3 else b", facts), ElementsAre("b"));
  EXPECT_THAT(needed_events("a if (1 if #smt_on else c) else b", facts), ElementsAre("a"));
}

TEST(NeededEvents, AnyOtherConditionNeedsAllThreeParts) {
  EXPECT_THAT(needed_events("a if c > 1 else b"), ElementsAre("a", "c", "b"));
}

TEST(NeededEvents, MultiplyingByZeroKeepsAnEvent) {
  EXPECT_THAT(needed_events("a + 0 * slots"), ElementsAre("a", "slots"));
}

TEST(NeededEvents, AnUnknownLiteralKeepsBothBranchesAndIsNamed) {
  const auto metric = select_metrics(
      model_of({{"m", "(a if #smt_on else b) + #smt_on + (#slots if 0 else 1)"}}), "m", {})[0];
  EXPECT_THAT(metric.events, ElementsAre("a", "b"));
  EXPECT_THAT(metric.unknown_literals, ElementsAre("#smt_on"));
  EXPECT_TRUE(std::isnan(evaluate_metric(metric, std::vector<MetricInput>{{1}, {1}}).value));
}

TEST(NeededEvents, HasEventAndTheCpuIdAreConstants) {
  const MetricFacts facts{
      .has_event = [](const auto& event, const auto&) { return event == "tx-a"; },
      .cpuid = "0x410fd493"};
  EXPECT_THAT(needed_events(R"(a if has_event(tx\-a) else b)", facts), ElementsAre("a"));
  EXPECT_THAT(needed_events("c if has_event(c) else 0", facts), IsEmpty());
  EXPECT_THAT(needed_events("a if strcmp_cpuid_str(0x410fd490) else b", facts), ElementsAre("a"));
  EXPECT_THAT(needed_events("a if strcmp_cpuid_str(0x410fd400) else b", facts), ElementsAre("b"));
}

TEST(NeededEvents, AParameterGivesOneInstanceForEachValue) {
  const auto model = model_of({{"core", R"(hv@c\,core\=?@)"},
                               {"chip", "2 * core", R"("AggregationMode": "PerChip")"},
                               {"plain", "a if 1 else core"}});
  const auto metrics = select_metrics(model, "all", {.chips = 2, .cores_per_chip = 3});
  ASSERT_EQ(metrics.size(), 6);
  EXPECT_EQ(metrics[2].name, "core_2");
  EXPECT_THAT(metrics[2].events, ElementsAre("hv/c,core=2/"));
  EXPECT_EQ(metrics[4].name, "chip_1");
  EXPECT_EQ(metrics[5].name, "plain");
}

TEST(MetricReference, ANameIsFirstAMetricInAnyCaseAndUnscaled) {
  const auto metric = select_metrics(
      model_of({{"outer", "INNER + c"}, {"inner", "a / b", R"("ScaleUnit": "100%")"}}), "outer",
      {})[0];
  EXPECT_THAT(metric.events, ElementsAre("a", "b", "c"));
  EXPECT_EQ(evaluate_metric(metric, std::vector<MetricInput>{{1}, {4}, {2}}).value, 2.25);
}

TEST(MetricReference, StaysWithinOnePmu) {
  const auto metrics = select_metrics(model_of({{"clks", "big", R"("Unit": "cpu_core")"},
                                                {"clks", "small", R"("Unit": "cpu_atom")"},
                                                {"m", "clks", R"("Unit": "cpu_atom")"},
                                                {"m", "clks"}}),
                                      "m", {});
  EXPECT_THAT(metrics[0].events, ElementsAre("small"));
  EXPECT_THAT(metrics[1].events, ElementsAre("clks"));
}

TEST(MetricReference, AConstantMetricFoldsAConditional) {
  EXPECT_THAT(select_metrics(model_of({{"m", "a if on else b"}, {"on", "0"}}), "m", {})[0].events,
              ElementsAre("b"));
}

TEST(MetricReference, ACycleIsRefusedWithItsPath) {
  const std::vector<MetricText> metrics = {
      {"in", "a"}, {"a", "1 + b"}, {"b", "2 * A"}, {"self", "1 / self"}, {"fine", "e"}};
  EXPECT_THAT(selection_refusal(metrics, "in"),
              HasSubstr("test.json: metric 'a': it refers to itself in a cycle: a -> b -> a"));
  EXPECT_THAT(selection_refusal(metrics, "self"), HasSubstr("self -> self"));
  EXPECT_EQ(selection_refusal(metrics, "fine"), "nothing was thrown");
}

TEST(MetricLimits, ReferencesThatDoubleAtEachLevelStayLinear) {
  const auto metric = select_metrics(model_of(metric_chain(200, "e", "$ + $")), "m200", {})[0];
  EXPECT_EQ(metric.formula.size(), 201);
  EXPECT_EQ(evaluate_metric(metric, std::vector<MetricInput>{{1}}).value, std::ldexp(1, 200));
}

TEST(MetricLimits, TheDepthOfReferencesIsRefusedWhateverTheOrderOfSelection) {
  const auto metrics = metric_chain(kDeepestMetricReference + 1, "e", "$");
  EXPECT_EQ(selection_refusal(metrics, "m256"), "nothing was thrown");
  for (const char* list : {"m257", "all", "m200,m257"}) {
    EXPECT_THAT(selection_refusal(metrics, list), HasSubstr("'m257': its references")) << list;
  }
}

TEST(MetricLimits, ManyUsersOfOneLargeMetricAreRefused) {
  std::vector<MetricText> metrics(1001, {"user", "large"});
  metrics[0] = {"large", sum_of_events(200)};
  EXPECT_THAT(selection_refusal(metrics, "all"), HasSubstr("limit of 100000 events"));
  metrics[0] = {"large", std::string(200, '-') + "e"};
  for (int i = 0; i < 10; ++i) metrics[0].formula += "+" + std::string(200, '-') + "e";
  EXPECT_THAT(selection_refusal(metrics, "all"), HasSubstr("limit of 2000000 terms"));
}

TEST(MetricLimits, TooManyQuestionsAndItemsAreRefused) {
  EXPECT_THAT(
      selection_refusal({{"m", sum_of_events(kMostEventQuestions + 1, "has_event(e", ")")}}, "m"),
      HasSubstr("has_event() is asked about more"));
  EXPECT_THAT(selection_refusal({}, sum_of_events(kMostMetricItems + 1, "m", ",")),
              HasSubstr("more items than"));
}

TEST(MetricThreshold, SeesTheUnscaledValueAndOtherMetrics) {
  const auto metric = select_metrics(
      model_of({{"m", "a / b", R"("ScaleUnit": "100%", "MetricThreshold": "m > 0.2 & other > 1")"},
                {"other", "c + a"}}),
      "m", {})[0];
  EXPECT_THAT(metric.events, ElementsAre("a", "b"));
  EXPECT_THAT(metric.threshold_events, ElementsAre("c"));
  const auto value = [&](const std::vector<MetricInput>& inputs) {
    return evaluate_metric(metric, inputs);
  };
  EXPECT_EQ(value({{1}, {10}, {5}}).value, 10);
  EXPECT_EQ(value({{1}, {10}, {5}}).past_threshold, false);
  EXPECT_EQ(value({{3}, {10}, {5}}).past_threshold, true);
  EXPECT_EQ(value({{3}, {10}}).past_threshold, std::nullopt);
}

TEST(MetricConstraint, EachDependsOnItsOwnFact) {
  const auto grouped = [](const std::string& constraint, bool watchdog, double smt) {
    const auto model = model_of({{"m", "a", R"("MetricConstraint": ")" + constraint + '"'}});
    return select_metrics(model, "m", {.literals = {{"#smt_on", smt}}, .nmi_watchdog = watchdog})[0]
        .grouped;
  };
  EXPECT_TRUE(grouped("", true, 1));
  EXPECT_FALSE(grouped("NO_GROUP_EVENTS", false, 0));
  for (const char* constraint : {"NO_GROUP_EVENTS_NMI", "NO_NMI_WATCHDOG"}) {
    EXPECT_TRUE(grouped(constraint, false, 1));
    EXPECT_FALSE(grouped(constraint, true, 0));
  }
  EXPECT_TRUE(grouped("NO_GROUP_EVENTS_SMT", true, 0));
  EXPECT_FALSE(grouped("no_group_events_smt", false, 1));
}

}  // namespace
}  // namespace perfrig::harness
