#include "harness/snapshots/capture.h"
#include "harness/snapshots/generator.h"
#include "harness/system/files.h"
#include "suites/support/metric_models.h"
#include "suites/support/runs.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Arguments = std::vector<std::string>;

class MetricsCommand : public testing::Test {
 protected:
  MetricsCommand() {
    save_snapshot(generate_machine({.packages = 2, .threads = 2}), machine_);
    write_file(
        file_,
        metrics_json({{"IPC", R"(INST.ANY / cpu@clk\,cmask\=1@)",
                       R"("MetricGroup": "Summary", "BriefDescription": "<b>Work</b> a cycle")"},
                      {"busy", "ref / duration_time",
                       R"("ScaleUnit": "100%", "MetricThreshold": "busy > 0.5", "Unit": "msr",
                 "MetricConstraint": "NO_GROUP_EVENTS")"},
                      {"clocks", "both if #core_wide else own + alone"},
                      {"hertz", "#system_tsc_freq * #num_packages"},
                      {"mean", "box / source_count(box)"},
                      {"tx", "(tx_a if has_event(tx_a) else 0) + (cs if has_event(cs) else 0)"}}));
  }

  Finished metrics(Arguments arguments, const std::string& path = "") const {
    arguments.insert(arguments.begin(),
                     {"metrics", path.empty() ? file_ : path, "--machine", machine_});
    return run_perfrig(arguments);
  }

  harness::Run listing(Arguments arguments, const std::string& path = "") const {
    arguments.insert(arguments.end(), {"--json", "-"});
    return run_of(metrics(arguments, path));
  }

  MetricResult one(const Arguments& arguments) const { return listing(arguments).metrics.at(0); }

  ScratchFolder scratch_;
  std::string machine_ = scratch_ / "machine.snapshot";
  std::string file_ = scratch_ / "models/first/metrics.json";
};

TEST_F(MetricsCommand, ListsEverythingFromNamesAlone) {
  const harness::Run run = listing({});
  ASSERT_EQ(run.metrics.size(), 6);
  EXPECT_THAT(run.metrics[0].events, ElementsAre("INST.ANY", "cpu/clk,cmask=1/"));
  EXPECT_EQ(run.metrics[0].value, std::nullopt);
}

TEST_F(MetricsCommand, EventsFollowTheMachineAndTheCpuList) {
  EXPECT_THAT(one({"-M", "clocks", "-a"}).events, ElementsAre("both"));
  EXPECT_THAT(one({"-M", "clocks", "-a", "-C", "0"}).events, ElementsAre("own", "alone"));
  EXPECT_THAT(one({"-M", "clocks", "-a", "-C", "0,2"}).events, ElementsAre("both"));
  EXPECT_THAT(one({"-M", "clocks"}).events, ElementsAre("own", "alone"));
}

TEST_F(MetricsCommand, SetTakesAnEventInAnySpelling) {
  for (const char* clock : {"cpu/clk,cmask=1/=200", R"(CPU@clk\,cmask\=1@ = 2e2)"}) {
    EXPECT_EQ(one({"-M", "ipc", "--set", "inst.any=300", "--set", clock}).value, 1.5) << clock;
  }
}

TEST_F(MetricsCommand, AValueIsScaledAndItsThresholdIsNot) {
  const MetricResult busy = one({"-M", "busy", "--set", "ref=1", "--set", "duration_time=4"});
  EXPECT_EQ(busy.value, 25);
  EXPECT_EQ(busy.unit, "%");
  EXPECT_EQ(busy.past_threshold, false);
  const Finished past = metrics({"-M", "busy", "--set", "ref=3", "--set", "duration_time=4"});
  EXPECT_EQ(past.status, 0);
  EXPECT_THAT(past.out, AllOf(HasSubstr("busy [msr]"), HasSubstr("75 % (past threshold)"),
                              HasSubstr("(not grouped)")));
}

TEST_F(MetricsCommand, AMissingCountAndNaNAreToldApartAndNeitherIsANumber) {
  const Arguments partial = {"-M", "busy", "--set", "ref=1", "--set", "duration_tim=1"};
  EXPECT_EQ(one(partial).value, std::nullopt);
  EXPECT_THAT(metrics(partial).out,
              AllOf(HasSubstr("needs duration_time"), HasSubstr("did you mean 'duration_time'")));
  const Arguments by_zero = {"-M", "busy", "--set", "ref=1", "--set", "duration_time=0"};
  EXPECT_EQ(one(by_zero).value, std::nullopt);
  EXPECT_THAT(metrics(by_zero).out, HasSubstr("NaN"));
}

TEST_F(MetricsCommand, ASnapshotBorrowsNothingFromTheHostAndSetFillsTheGap) {
  const harness::Run unknown = listing({"-M", "hertz"});
  EXPECT_THAT(unknown.metrics.at(0).missing, ElementsAre("#system_tsc_freq"));
  EXPECT_THAT(unknown.notes, ElementsAre(HasSubstr("--set '#system_tsc_freq=VALUE'")));
  EXPECT_EQ(one({"-M", "hertz", "--set", "#SYSTEM_TSC_FREQ=2e9"}).value, 4e9);
}

TEST_F(MetricsCommand, AnEventHasOneSourceUnlessSetSaysOtherwise) {
  EXPECT_EQ(one({"-M", "mean", "--set", "box=12"}).value, 12);
  EXPECT_EQ(one({"-M", "mean", "--set", "box=12", "--set", "source_count(box)=4"}).value, 3);
}

TEST_F(MetricsCommand, AnEventExistsIfTheMachineTheFilesOrSetHaveIt) {
  EXPECT_THAT(one({"-M", "tx"}).events, ElementsAre("cs"));
  EXPECT_THAT(one({"-M", "tx", "--set", "tx_a=1"}).events, ElementsAre("tx_a", "cs"));
  write_file(scratch_ / "models/first/events.json", R"([{"EventName": "TX_A"}])");
  EXPECT_THAT(listing({"-M", "tx"}, scratch_ / "models/first").metrics.at(0).events,
              ElementsAre("tx_a", "cs"));
}

TEST_F(MetricsCommand, AFolderOfModelsIsTakenOneModelAtATime) {
  write_file(scratch_ / "models/second/metrics.json",
             metrics_json({{"CPI", "1 / IPC", R"("MetricGroup": "Summary")"}}));
  write_file(scratch_ / "models/second/metricgroups.json", R"({"Summary": "A first look"})");
  const harness::Run run = listing({"-M", "Summary", "-M", "CPI"}, scratch_ / "models");
  ASSERT_EQ(run.metrics.size(), 2);
  EXPECT_THAT(run.metrics[1].events, ElementsAre("IPC"));
  EXPECT_EQ(run.metrics[1].file, scratch_ / "models/second/metrics.json");
  EXPECT_THAT(run.notes, ElementsAre("Summary: A first look"));
}

TEST_F(MetricsCommand, AModelOfEventsAloneSaysSoAndAnEmptyOneIsRefused) {
  write_file(file_, R"([{"EventName": "e"}])");
  EXPECT_THAT(listing({}).notes, ElementsAre(HasSubstr("but no metrics")));
  EXPECT_EQ(metrics({"-M", "all"}).status, 2);
  write_file(file_, "[]");
  EXPECT_EQ(metrics({}).status, 2);
}

TEST_F(MetricsCommand, ABrokenFormulaGivesExit2WithFileMetricAndPosition) {
  write_file(file_, metrics_json({{"fine", "a"}, {"broken", "a + $"}}));
  const Finished finished = metrics({"-M", "fine,broken"});
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(finished.err, HasSubstr(file_ + ": metric 'broken': MetricExpr, position 5"));
  EXPECT_THAT(finished.out, IsEmpty());
}

TEST_F(MetricsCommand, AnEntryThatIsNotUnderstoodFailsOnlyWhatUsesIt) {
  write_file(file_, metrics_json({{"fine", "2"}, {"broken", "a + $"}, {"user", "odd:k"}}));
  write_file(scratch_ / "models/first/e.json", R"([{"EventName": "odd", "NewCode": "1"}])");
  EXPECT_EQ(metrics({"-M", "fine"}, scratch_ / "models").status, 0);
  const Finished all = metrics({"--json", "-"}, scratch_ / "models");
  EXPECT_EQ(all.status, 2);
  EXPECT_THAT(all.err, AllOf(HasSubstr("no value for broken: "), HasSubstr("no value for user: ")));
  EXPECT_EQ(run_of(all).metrics.size(), 1);
}

TEST_F(MetricsCommand, ALatencyIsTheFilesMeanUnlessSetGivesOne) {
  write_file(file_, R"([{"EventName": "e", "RetirementLatencyMean": 2.5},
                        {"MetricName": "m", "MetricExpr": "e / aggr_nr(e) * e:R"}])");
  EXPECT_EQ(one({"--set", "e=4"}).value, 10);
  EXPECT_EQ(one({"--set", "e=4", "--set", "e:R=3", "--set", "aggr_nr(e)=2"}).value, 6);
}

TEST_F(MetricsCommand, BadArgumentsGiveExit2AndTheCause) {
  const std::vector<std::pair<Arguments, std::string>> cases = {
      {{"-M", "IPC,nosuch"}, "no metric or group 'nosuch'"},
      {{"-C", "9"}, "has no CPU 9"},
      {{"-C", " "}, "names no online CPU"},
      {{"--set", "ref"}, "expected EVENT=VALUE"},
      {{"--set", "ref=many"}, "expected a number"},
      {{"--set", "ref=inf"}, "expected a number"},
      {{"--set", "ref=1,234"}, "thousands or decimals"},
      {{"--set", "ref=1", "--set", "REF=2"}, "another value"},
      {{"--set", "#slot=1"}, "did you mean '#slots'"},
      {{"--json", machine_}, "would overwrite"}};
  for (const auto& [arguments, cause] : cases) {
    const Finished finished = metrics(arguments);
    EXPECT_EQ(finished.status, 2) << cause;
    EXPECT_THAT(finished.err, HasSubstr(cause));
  }
}

TEST_F(MetricsCommand, NoReportOverwritesAMetricFile) {
  for (const std::string& path : {file_, scratch_ / "models"}) {
    EXPECT_THAT(metrics({"--json", file_}, path).err, HasSubstr("would overwrite " + file_));
  }
  EXPECT_EQ(listing({}).metrics.size(), 6);
}

TEST_F(MetricsCommand, EveryFormatHoldsTheMetrics) {
  const auto output = [&](const std::string& format) {
    return metrics({"-M", "all,IPC:k", "--set", "ref=3", "--set", "duration_time=4", format, "-"})
        .out;
  };
  EXPECT_EQ(schema_errors(output("--json")), "");
  EXPECT_THAT(output("--csv"), HasSubstr("\nbusy,75,%,true,ref duration_time,,msr,"));
  EXPECT_THAT(output("--markdown"), HasSubstr("IPC:k"));
  EXPECT_THAT(output("--html"), AllOf(HasSubstr("&lt;b&gt;Work"), Not(HasSubstr("<b>Work"))));
}

TEST(BuiltInMetrics, AreListedWhenNoFileIsNamed) {
  const harness::Run run = run_of(run_perfrig({"metrics", "-M", "Memory", "--set", "major-faults=3",
                                               "--set", "minor-faults=97", "--json", "-"}));
  ASSERT_EQ(run.metrics.size(), 2);
  EXPECT_EQ(run.metrics[1].value, 3);
}

}  // namespace
}  // namespace perfrig::harness
