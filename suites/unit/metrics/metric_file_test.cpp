#include <filesystem>

#include "harness/system/files.h"
#include "perfrig/support/error.h"
#include "suites/support/metric_models.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// Why the whole is refused, or else its first faulty entry.
template <typename Load>
std::string first_fault(Load load) {
  return message_of<InputError>([&] {
    const MetricModel model = load();
    for (const EventDefinition& event : model.events) {
      if (!event.fault.empty()) throw InputError(event.fault);
    }
    select_metrics(model, "all", {});
  });
}

std::string file_refusal(const std::string& json) {
  return first_fault([&] { return parse_metrics(json, "bad.json"); });
}

std::string load_refusal(const std::string& path) {
  return first_fault([&] { return load_metrics(path); });
}

EventDefinition event_with(const std::string& fields) {
  return parse_metrics(R"([{"EventName": "E", )" + fields + "}]", "events.json").events.at(0);
}

TEST(MetricFile, MixesMetricsEventsAndEntriesThatAreBothOrNeither) {
  const MetricModel model = parse_metrics(R"([
    {"MetricName": "m", "MetricExpr": "a", "BriefDescription": "Words", "MetricGroup": "A; B;"},
    {"EventName": "a", "EventCode": "0x3c"},
    {"EventName": "both", "EventCode": "1", "MetricExpr": "a"},
    {"Unit": "core", "CountersNumFixed": 3, "Extra": [1, {"MetricName": "inner"}]}])",
                                          "mixed.json");
  ASSERT_EQ(model.metrics.size(), 2);
  EXPECT_EQ(model.metrics[0].description, "Words");
  EXPECT_THAT(model.metrics[0].groups, ElementsAre("A", "B"));
  EXPECT_EQ(model.metrics[1].name, "both");
  EXPECT_EQ(model.events.size(), 2);
}

TEST(MetricFile, ReadsFilesAsTheyAreSavedAndTyped) {
  const MetricModel model = parse_metrics(
      "\xef\xbb\xbf[\r\n{\"metricname\": \" m \", \"METRICEXPR\": 2.5, \"Unit\": null}\r\n]\r\n",
      "f");
  EXPECT_EQ(evaluate_metric(select_metrics(model, "m", {})[0], {}).value, 2.5);
}

TEST(MetricFile, AScaleUnitIsAFactorAndThenAUnit) {
  const std::vector<std::tuple<std::string, double, std::string>> cases = {
      {"100%", 100, "%"},  {"9.765625e-4KB", 9.765625e-4, "KB"}, {"4", 4, ""},
      {"1 GHz", 1, "GHz"}, {"1e3per_1k", 1000, "per_1k"},        {"1events", 1, "events"}};
  for (const auto& [text, scale, unit] : cases) {
    const Metric metric = model_of({{"m", "a", R"("ScaleUnit": ")" + text + '"'}}).metrics[0];
    EXPECT_EQ(metric.scale, scale) << text;
    EXPECT_EQ(metric.unit, unit) << text;
  }
}

TEST(MetricFile, ABrokenFormulaIsNamedByFileMetricAndPosition) {
  EXPECT_THAT(file_refusal(metrics_json({{"fine", "a"}, {"IPC", "a / / b"}})),
              HasSubstr("bad.json: metric 'IPC': MetricExpr, position 5: "));
  EXPECT_THAT(file_refusal(metrics_json({{"IPC", "a", R"("MetricThreshold": "IPC >")"}})),
              HasSubstr("bad.json: metric 'IPC': MetricThreshold, position 6: "));
}

TEST(MetricFile, EveryOtherMistakeNamesItsPlaceAndCause) {
  const auto metric_with = [](const std::string& field) {
    return metrics_json({{"m", "a", field}});
  };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"[{]", "line 1, column 3"},
      {"7", "a metric file is a JSON array"},
      {"[{}, 7]", "entry 2: a metric file is a JSON array"},
      {R"({"Header": {}, "Metrics": []})", "in perf's format"},
      {R"({"MetricName": "m", "MetricExpr": "a"})", "within [ and ]"},
      {R"([{"MetricName": "m"}])", "metric 'm': it has no MetricExpr"},
      {R"([{"MetricExpr": "a"}])", "entry 1: it has a MetricExpr but no MetricName"},
      {metric_with(R"("MetricGroup": ["A"])"), "MetricGroup must be a string"},
      {metric_with(R"("ScaleUnit": "%")"), "must be a factor and then a unit"},
      {metric_with(R"("ScaleUnit": "nanoseconds")"), "must be a factor"},
      {metric_with(R"("ScaleUnit": "1,5MB")"), "must be a factor"},
      {metric_with(R"("MetricConstraint": "NO_GROUP")"), "unknown MetricConstraint 'NO_GROUP'"},
      {metrics_json({{std::string(513, 'm'), "a"}}), "MetricName is longer than the limit"},
      {R"([{"EventName": "e", "UMask": "ff"}])", "event 'e': UMask 'ff' is not"},
      {R"([{"EventName": "e", "MSRIndex": "0x10"}])", "unknown MSRIndex '0x10'"}};
  for (const auto& [json, cause] : cases) {
    EXPECT_THAT(file_refusal(json), AllOf(HasSubstr("bad.json: "), HasSubstr(cause))) << json;
  }
}

TEST(MetricFile, AModelPastItsLimitsIsRefused) {
  std::string entries = "[{}";
  for (std::size_t i = 0; i < kMostModelEntries; ++i) entries += ",{}";
  EXPECT_THAT(file_refusal(entries + "]"), HasSubstr("limit of 100000 entries"));
  EXPECT_THAT(file_refusal(std::string(kLargestMetricModel + 1, ' ')), HasSubstr("limit of"));
}

TEST(EventEntry, FieldsBecomeTermsAndZerosAreLeftOut) {
  EXPECT_EQ(event_with(R"("EventCode": "0xA3", "UMask": "0x04", "CounterMask": "12", "Invert": 1,
                          "EdgeDetect": "0", "AnyThread": true, "SampleAfterValue": "9")")
                .terms,
            "event=0xa3,umask=0x4,cmask=0xc,inv=0x1,any=0x1");
  EXPECT_EQ(event_with(R"("EventCode": "1", "ExtSel": "1", "Filter": "occ_sel=1")").terms,
            "event=0x101,occ_sel=1");
  EXPECT_EQ(event_with(R"("ConfigCode": "0x1234")").terms, "config=0x1234");
  EXPECT_EQ(event_with(R"("EventidCode": "2", "NodeType": "5")").terms, "eventid=0x2,type=0x5");
}

TEST(EventEntry, ARegisterIndexNamesItsTerm) {
  for (const auto& [index, terms] : {std::pair{"0x1a6, 0x1a7", "event=0xb7,offcore_rsp=0x30"},
                                     {"0x3E0,0x3E1", "event=0xb7,offcore_rsp=0x30"},
                                     {"0x3F6", "event=0xb7,ldlat=0x30"},
                                     {"0x3F7", "event=0xb7,frontend=0x30"},
                                     {"0x00", "event=0xb7"}}) {
    EXPECT_EQ(event_with(R"("EventCode": "0xB7, 0xBB", "MSRValue": "0x30", "MSRIndex": ")" +
                         std::string(index) + '"')
                  .terms,
              terms);
  }
}

TEST(EventEntry, FixedCountersGetTheirArchitecturalCode) {
  const auto model = parse_metrics(R"([{"EventName": "INST_RETIRED.ANY", "UMask": "0x1"}])", "f");
  EXPECT_EQ(model.events.at(0).terms, "event=0xc0");
}

TEST(EventEntry, AUnitNamesItsPmus) {
  for (const auto& [unit, pmu] : {std::pair{"iMC", "uncore_imc_3"},
                                  {"CBO", "uncore_cbox_0"},
                                  {"QPI LL", "uncore_qpi_1"},
                                  {"L3PMC", "amd_l3"},
                                  {"cpu_atom", "cpu_atom"},
                                  {"hisi_sccl,ddrc", "hisi_sccl1_ddrc2"}}) {
    EXPECT_TRUE(pmu_matches(event_with(R"("Unit": ")" + std::string(unit) + '"').pmu, pmu)) << unit;
  }
  EXPECT_EQ(event_with(R"("Unit": "cpu")").pmu, "");
}

TEST(EventEntry, KeepsPerPkgAndItsScale) {
  const EventDefinition event = event_with(R"("PerPkg": "1", "ScaleUnit": "64Bytes")");
  EXPECT_TRUE(event.per_package);
  EXPECT_EQ(event.scale, 64);
  EXPECT_EQ(event.unit, "Bytes");
  EXPECT_FALSE(event_with(R"("PerPkg": "0")").per_package);
}

class MetricFolder : public testing::Test {
 protected:
  MetricFolder() {
    write_file(root_ / "arch/mapfile.csv", "");
    write_file(root_ / "arch/common.json", R"([
      {"EventName": "CPU_CYCLES", "EventCode": "0x11"},
      {"MetricName": "bound", "MetricExpr": "a", "ScaleUnit": "100%", "MetricGroup": "L1"}])");
    write_file(model_ + "/metrics.json", R"([
      {"ArchStdEvent": "cpu_cycles"},
      {"ArchStdEvent": "bound", "MetricExpr": "b", "MetricGroup": ""}])");
  }

  ScratchFolder root_;
  std::string model_ = root_ / "arch/vendor/one";
};

TEST_F(MetricFolder, AnEntryInheritsWhatItDoesNotSayItself) {
  for (const std::string& path : {model_, model_ + "/", model_ + "/metrics.json"}) {
    const MetricModel model = load_metrics(path);
    EXPECT_EQ(model.events.at(0).name, "CPU_CYCLES");
    EXPECT_EQ(model.events.at(0).terms, "event=0x11");
    const auto metrics = select_metrics(model, "L1", {});
    EXPECT_THAT(metrics.at(0).events, ElementsAre("b"));
    EXPECT_EQ(metrics.at(0).scale, 100);
  }
}

TEST_F(MetricFolder, AMissingStandardEntryIsNamedWithTheFileThatCouldNotBeRead) {
  write_file(root_ / "arch/common.json", "[");
  EXPECT_THAT(load_refusal(model_), AllOf(HasSubstr("entry 1: ArchStdEvent 'cpu_cycles' is in no"),
                                          HasSubstr("common.json")));
}

TEST_F(MetricFolder, InheritanceStopsAtTheArchitecturesFolder) {
  std::filesystem::rename(root_ / "arch/common.json", root_ / "common.json");
  EXPECT_THAT(load_refusal(model_), HasSubstr("is in no file"));
}

TEST_F(MetricFolder, ManyHeirsOfOneLargeEntryAreRefused) {
  write_file(root_ / "arch/large.json", R"([{"EventName": "large", "BriefDescription": ")" +
                                            std::string(100'000, 'x') + "\"}]");
  write_file(model_ + "/heirs.json",
             "[" + join(std::vector<std::string>(200, R"({"ArchStdEvent": "large"})"), ",") + "]");
  EXPECT_THAT(load_refusal(model_), HasSubstr("with what is inherited"));
}

TEST_F(MetricFolder, GroupDescriptionsAreReadAndOtherFilesLeftAlone) {
  write_file(model_ + "/metricgroups.json", R"({"L1": "The first level"})");
  write_file(model_ + "/._metrics.json", "an archiver's");
  write_file(model_ + "/README", "words");
  EXPECT_EQ(load_metrics(model_).group_descriptions.at("l1"), "The first level");
}

TEST_F(MetricFolder, ANameInTwoFilesMeansTheOneBesideItsUser) {
  write_file(model_ + "/x.json", metrics_json({{"clks", "x"}, {"user", "clks"}}));
  write_file(model_ + "/y.JSON", metrics_json({{"clks", "y"}, {"user", "clks + bound"}}));
  const auto metrics = select_metrics(load_metrics(model_), "user", {});
  EXPECT_THAT(metrics.at(0).events, ElementsAre("x"));
  EXPECT_THAT(metrics.at(1).events, ElementsAre("y", "b"));
}

TEST_F(MetricFolder, ModelsAreFoundOneFolderAtATimeAndNeverLoadedTogether) {
  write_file(root_ / "arch/vendor/two/metrics.json", "[]");
  EXPECT_THAT(find_metric_models(root_ / "arch/vendor"),
              ElementsAre(model_, root_ / "arch/vendor/two"));
  EXPECT_THAT(load_refusal(root_ / "arch/vendor"), HasSubstr("name one, such as " + model_));
}

TEST_F(MetricFolder, NothingToReadAndALoopOfLinksAreRefused) {
  EXPECT_THAT(load_refusal(root_ / "absent"), HasSubstr("absent: No such file"));
  std::filesystem::create_directory(root_ / "empty");
  EXPECT_THAT(load_refusal(root_ / "empty"), HasSubstr("holds no .json file"));
  std::filesystem::create_directory_symlink(".", root_ / "empty/loop");
  EXPECT_THAT(load_refusal(root_ / "empty"), HasSubstr("past the limit of 8 levels"));
}

TEST(PublicMetrics, EveryFormulaOfIntelsFilesResolves) {
  SKIP_WITHOUT_TEST_DATA("metrics");
  const MetricModel model = load_metrics(*test_data("metrics"));
  const auto metrics = select_metrics(model, "all", {});
  EXPECT_EQ(metrics.size(), 97);
  for (const ResolvedMetric& metric : metrics) EXPECT_FALSE(metric.events.empty()) << metric.name;
}

}  // namespace
}  // namespace perfrig::harness
