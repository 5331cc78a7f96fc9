#include "harness/track/import.h"

#include <fmt/format.h>

#include "harness/results/names.h"
#include "harness/results/run_file.h"
#include "harness/results/scenario.h"
#include "harness/system/files.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using ::testing::HasSubstr;

// "name date value" for each point.
std::string listed(const Batch& batch) {
  std::vector<std::string> points;
  for (const auto& [id, series] : batch.series) {
    for (const HistoryPoint& point : series.points) {
      points.push_back(fmt::format("{} {} {}", id.name, to_string(point.when), point.value));
    }
  }
  return join(points, " | ");
}

std::string csv_points(const std::string& text, const ImportOptions& options = {}) {
  return listed(import_csv(text, "h.csv", options));
}

std::string csv_refusal(const std::string& text) {
  return message_of<InputError>([&] { csv_points(text); });
}

TEST(HistoryCsv, FilesAsSpreadsheetsSaveThemGiveTheSamePoints) {
  for (const char* text :
       {"date,series,value\n2026-03-04,a b,1234.5\n2026-03-14,a b,999",
        "\xEF\xBB\xBF"
        "Date,Series,VALUE\r\n2026-03-04,a b,\"1,234.5\"\r\n\r\n,,\r\n2026-03-14,a b,999\r\n",
        "sep=;\nvalue;date;series\n1.234,5;04.03.2026;a b\n999;14.03.2026;a b\n",
        "Nightly figures\n\ndate\tseries\tvalue\t\n3/4/2026\ta b\t1 234.5\t\n3/14/2026\ta "
        "b\t+9.99e2\t\n",
        "\"date\", \"series\", \"value\"\r04/03/2026, \"a b\" , 1234.5\r14/03/2026, a b, 999\r",
        "date,series,value\n2026-03-04,a\u00a0b\u00a0,1\u00a0234.5\n2026-03-14,a b,999\n",
        "date|series|value\n2026-03-14|a b|999\n# joined\ndate|series|value\n2026-03-04|a "
        "b|1234.5\n"}) {
    EXPECT_EQ(csv_points(text), "a b 2026-03-04 1234.5 | a b 2026-03-14 999") << text;
  }
}

TEST(HistoryCsv, WhatIsAmbiguousIsRefusedUntilAnOptionSettlesIt) {
  const std::string dates = "date,series,value\n03/04/2026,a,1\n";
  EXPECT_THAT(csv_refusal(dates),
              HasSubstr("line 2: the date '03/04/2026' is ambiguous; give --dates"));
  EXPECT_EQ(csv_points(dates, {.date_order = DateOrder::kDayFirst}), "a 2026-04-03 1");

  const std::string short_year = "date,series,value\n26-03-04,a,1\n";
  EXPECT_THAT(csv_refusal(short_year), HasSubstr("the date '26-03-04' is ambiguous"));
  EXPECT_EQ(csv_points(short_year, {.date_order = DateOrder::kDayFirst}), "a 2004-03-26 1");
  EXPECT_EQ(csv_points("date,series,value\n26-03-2026,a,1\n"), "a 2026-03-26 1");

  const std::string marks = "date;series;value\n2026-03-04;a;1,234\n";
  EXPECT_THAT(csv_refusal(marks), HasSubstr("'1,234' is ambiguous; give --decimal"));
  EXPECT_EQ(csv_points(marks, {.decimal_mark = ','}), "a 2026-03-04 1.234");
  EXPECT_THAT(csv_refusal("date;series;value\n2026-03-04;a;999\n2026-03-05;a;1.002"),
              HasSubstr("line 3"));
}

TEST(HistoryCsv, ARefusalNamesTheLineAndTheCause) {
  const std::string top = "date,series,value,unit,better\n2026-03-14,\"a\nb\",1.5,ms,lower\n";
  for (const auto& [row, cause] : std::map<std::string, std::string>{
           {"soon,a,1", "'soon' is not a date"},
           {"2026-03-15,,1", "the series has no name"},
           {"2026-03-15,a,12 ms", "'12 ms' is not a number"},
           {"2026-03-15,a,\"1,5\"", "'1,5' is not a number"},
           {"2026-03-15,a,1e999", "'1e999' is not a number"},
           {"2026-03-15,a,1,5,ms,lower", "cell 6 has no column"},
           {"2026-03-15,\"a,1", "a quote is never closed"},
           {"2026-03-15,\"a\"b,1", "text follows the closing quote"},
           {"2026-03-15,caf\xE9,1", "is not UTF-8"},
           {"2026-03-15,a,1,,sideways", "not lower, higher or neither"},
           {"2026-03-15,a,1,,higher is worse", "not lower, higher or neither"},
           {"2026-03-15,\"a\nb\",1,,higher", "unlike in the series' earlier rows"},
           {"2026-03-15,\"a\nb\",1,MB", "the unit is 'MB', but 'ms'"},
           {"2026-03-15," + std::string(5000, 'a') + ",1", "limit of 4096 bytes"},
           {std::string(2000, ','), "limit of 1000 columns"}}) {
    EXPECT_THAT(csv_refusal(top + row),
                ::testing::AllOf(HasSubstr("h.csv, line 4: "), HasSubstr(cause)));
  }
  EXPECT_THAT(csv_refusal("day,name,ms\n"),
              HasSubstr("no header with the columns date, series, value"));
  EXPECT_THAT(csv_refusal("date,series,value,value\n"), HasSubstr("'value' stands twice"));
  EXPECT_THAT(csv_refusal("date,series,value\n14/03/2026,a,1\n03/15/2026,a,1"),
              HasSubstr("the other order"));
}

TEST(HistoryCsv, ARowCutShortIsRefusedButOneThatOnlyLeavesOutEmptyCellsIsNot) {
  const std::string top = "date,series,value,commit,unit\n2026-03-04,p,12.5,abc,ms\n";
  for (const char* rest : {"2026-03-05,p,1", "2026-03-05,q,1", "2026-03-05,p",
                           "2026-03-05,p,12.5,ab\n2026-03-06,p,12.5,abd,ms\n"}) {
    EXPECT_THAT(csv_refusal(top + rest), HasSubstr("line 3: the row is cut short")) << rest;
  }
  for (const char* rest :
       {"2026-03-05,q,1\n", "2026-03-05,q,1\n2026-03-06,q,1", "2026-03-05,p,1,,"}) {
    EXPECT_THAT(csv_points(top + rest), HasSubstr("2026-03-05 1")) << rest;
  }
  EXPECT_THAT(import_csv("date,series,value\n2026-03-04,p,125\n2026-03-05,p,12", "h.csv", {}).notes,
              ::testing::ElementsAre(HasSubstr("cut short")));
}

TEST(HistoryCsv, ARowThatStartsLikeACommentIsNeverDroppedForItsLength) {
  const std::string top = "series,date,value\n";
  EXPECT_EQ(csv_points(top + "# of calls,2026-03-04,7\n"), "# of calls 2026-03-04 7");
  EXPECT_THAT(csv_refusal(top + "# of calls, all,2026-03-04,7\n"),
              HasSubstr("cell 4 has no column"));
}

TEST(HistoryCsv, AFileWithoutDatesTakesTheOneGiven) {
  EXPECT_THAT(csv_refusal("series,value\na,1\n"), HasSubstr("--date"));
  EXPECT_EQ(
      csv_points("series,value\na,1\nseries,value\nb,2\n", {.date = parse_moment("2026-03-04")}),
      "a 2026-03-04 1 | b 2026-03-04 2");
}

TEST(HistoryCsv, AQuoteWithinACellIsText) {
  EXPECT_EQ(csv_points("date,series,value\n2026-03-04,5\" or 3\"\" disk,1\n"),
            "5\" or 3\"\" disk 2026-03-04 1");
}

TEST(HistoryCsv, ATypographersMinusIsAMinus) {
  EXPECT_EQ(csv_points("date;series;value\n2026-03-04;a;\u22121 234,5\n"), "a 2026-03-04 -1234.5");
}

TEST(HistoryCsv, ADirectionMayBeAPhrase) {
  for (const char* phrase : {"Higher is better", "higher_is_better", "HigherIsBetter", "up"}) {
    EXPECT_EQ(parse_better(phrase), Better::kHigher) << phrase;
  }
}

TEST(HistoryCsv, TimesInSeveralUnitsBecomeTheFirst) {
  EXPECT_EQ(csv_points("date,series,value,unit\n2026-03-04,a,900,ms\n2026-03-05,a,1.5,s\n"),
            "a 2026-03-04 900 | a 2026-03-05 1500");
}

TEST(HistoryCsv, MissingValuesAndOtherColumnsAreNamed) {
  const Batch batch =
      import_csv("date,series,value,owner\n2026-03-04,a,,x\n2026-03-05,a,NaN\n", "h.csv", {});
  EXPECT_EQ(listed(batch), "");
  EXPECT_THAT(batch.notes, ::testing::ElementsAre(HasSubstr("2 of a"), HasSubstr("owner")));
}

Batch benchmarks(const std::string& rows, const ImportOptions& options = {}) {
  return import_text(
      R"({"context": {"date": "2026-03-04T03:00:00+01:00", "host_name": "box7", "num_cpus": 8.0,
    "mhz_per_cpu": 3012, "caches": [{"type": "Data", "level": 1, "size": 32768}, {"type": "Instruction", "level": 1, "size": 1}]},
    "benchmarks": [)" +
          rows + "]}",
      "b.json", options);
}

double only_value(const Batch& batch, const std::string& name) {
  return batch.series.at({name, batch.series.begin()->first.machine}).points.at(0).value;
}

TEST(BenchmarkJson, RepetitionsGiveTheirMedianInNanosecondsAndAggregatesNothing) {
  const Batch batch = benchmarks(R"(
    {"name": "A", "run_name": "A", "run_type": "iteration", "iterations": 5, "real_time": 2, "time_unit": "ms"},
    {"name": "A", "run_name": "A", "run_type": "iteration", "iterations": 5, "real_time": 2100, "time_unit": "us"},
    {"name": "A", "run_name": "A", "run_type": "iteration", "iterations": 5, "real_time": 9, "time_unit": "s"},
    {"name": "A_mean", "run_name": "A", "run_type": "aggregate", "aggregate_name": "mean", "real_time": 3, "time_unit": "s"},
    {"name": "A_cv", "run_name": "A", "run_type": "aggregate", "aggregate_name": "cv", "real_time": NaN},
    {"name": "A_BigO", "run_name": "A", "run_type": "aggregate", "aggregate_name": "BigO", "real_coefficient": 3},
    {"name": "A_RMS", "run_name": "A", "run_type": "aggregate", "aggregate_name": "RMS", "rms": 0.1})");
  EXPECT_EQ(listed(batch), "A real_time 2026-03-04T02:00:00Z 2100000");
  EXPECT_THAT(join(batch.notes, "\n"),
              ::testing::AllOf(HasSubstr("A_BigO; A_RMS"), HasSubstr("A_cv")));
}

TEST(BenchmarkJson, AggregatesAloneGiveTheirMedianEvenInOldFiles) {
  const Batch batch =
      benchmarks(R"({"name": "A_mean", "real_time": 5}, {"name": "A_median", "real_time": 4},
    {"name": "A_stddev", "real_time": 1}, {"name": "B_mean", "real_time": 7},
    {"name": "C_mean", "run_type": "iteration", "real_time": 8})");
  EXPECT_EQ(batch.series.size(), 3);
  EXPECT_EQ(only_value(batch, "A real_time"), 4);
  EXPECT_EQ(only_value(batch, "B real_time"), 7);
  EXPECT_EQ(only_value(batch, "C_mean real_time"), 8);
}

TEST(BenchmarkJson, ErrorsSkipsAndNonFiniteFiguresAreNamedAndGiveNoPoint) {
  const Batch batch = benchmarks(R"(
    {"name": "E", "error_occurred": true, "error_message": "no \"NaN\" device", "real_time": 0},
    {"name": "S", "skipped": true, "skip_message": "needs root", "real_time": 0},
    {"name": "N", "real_time": 3, "a": -NaN, "b": Infinity, "c": -Infinity})");
  EXPECT_EQ(listed(batch), "N real_time 2026-03-04T02:00:00Z 3");
  EXPECT_THAT(batch.notes,
              ::testing::ElementsAre(HasSubstr("E (no \"NaN\" device)"),
                                     HasSubstr("S (needs root)"), HasSubstr("N a; N b; N c")));
}

TEST(BenchmarkJson, CountersAreNotTimesAndRatesAreBetterHigher) {
  const Batch batch =
      benchmarks(R"({"name": "A", "cpu_time": 1, "time_unit": "ms", "label": "x", "threads": 2,
    "items_per_second": 50, "allocations": 3})",
                 {.machine = "m"});
  EXPECT_EQ(batch.series.size(), 3);
  EXPECT_EQ(only_value(batch, "A allocations"), 3);
  EXPECT_EQ(batch.series.at({"A items_per_second", "m"}).likely_better, Better::kHigher);
}

TEST(BenchmarkJson, TwoBenchmarksOfOneNameStayApart) {
  const Batch batch = benchmarks(
      R"({"name": "A", "family_index": 0, "real_time": 1}, {"name": "A", "family_index": 1, "real_time": 9})");
  EXPECT_EQ(only_value(batch, "A #2 real_time"), 9);
}

TEST(BenchmarkJson, TheMachineIsNeitherAHostNameNorAClockSpeed) {
  EXPECT_EQ(benchmarks(R"({"name": "A", "real_time": 1})").series.begin()->first.machine,
            "8 CPUs, L1 32 KiB");
}

TEST(BenchmarkJson, ARowThatCannotBeReadIsRefusedByItsPlace) {
  for (const char* row : {R"({"name": "A", "real_time": 1, "time_unit": "ticks"})",
                          R"({"name": "A", "real_time": "1"})", R"({"name": "A"})", "7"}) {
    EXPECT_THAT(message_of<InputError>([&] { benchmarks(row); }),
                HasSubstr("b.json: benchmarks[0] has"));
  }
  EXPECT_THAT(message_of<InputError>([] { import_text(R"({"benchmarks": []})", "b", {}); }),
              HasSubstr("context.date"));
  EXPECT_THAT(message_of<InputError>([] { import_text("[1]", "b", {}); }),
              HasSubstr("neither a run file"));
}

TEST(RunImport, OnlyCountsThatCannotVaryAreExactAndEmulatedTimesAreNeverJudged) {
  const auto traits = [](const Key& key) {
    const harness::Run run{{.measurements = {{key, 5}}}, {.date = "2026-03-04"}};
    return import_run(run, "r", {}).series.begin()->second.traits;
  };
  EXPECT_EQ(traits({.subject = "workers", .on = Place::kSim, .metric = Quantity::kIpis}).exact,
            true);
  EXPECT_EQ(traits({.subject = "affinity", .metric = {Quantity::kCall, "read"}}).exact, true);
  EXPECT_EQ(traits({.subject = "workers", .events = 4, .metric = Quantity::kSyscalls}).exact,
            false);
  EXPECT_EQ(traits({.subject = "after", .metric = Quantity::kSyscalls}).exact, std::nullopt);
  EXPECT_EQ(
      traits({.subject = "naive", .metric = Quantity::kTime, .variant = {.control = true}}).better,
      Better::kNeither);
  EXPECT_EQ(traits({.subject = "affinity", .metric = Quantity::kIpis}).exact, false);
  EXPECT_EQ(traits({.subject = "naive",
                    .on = Place::kGuest,
                    .metric = Quantity::kTime,
                    .variant = {.emulated = true}})
                .better,
            Better::kNeither);
}

TEST(RunImport, JobsOfOtherCommandsAreOtherSeriesUnlessAPrefixNamesTheJob) {
  const auto series = [](const std::string& command, const std::string& prefix) {
    const harness::Run run{{.versions = {{"command after", command}},
                            .measurements = {{{.subject = "after", .metric = Quantity::kTime}, 5}}},
                           {.date = "2026-03-04"}};
    return import_run(run, "r", {.prefix = prefix}).series.begin()->first.name;
  };
  EXPECT_NE(series("perf stat true", ""), series("perf list", ""));
  EXPECT_EQ(series("1/perf list", "list/"), series("2/perf list", "list/"));
}

TEST(RunImport, ATimeOfAfterIsTrackedAsItsRatioToBeforeToo) {
  const Key before{.subject = "before", .metric = Quantity::kTime};
  const Key after{.subject = "after", .metric = Quantity::kTime};
  const harness::Run run{{.versions = {{"command before", "old"}, {"command after", "new"}},
                          .measurements = {{before, 4}, {after, 5, {4, 5, 6}}}},
                         {.date = "2026-03-04"}};
  const Batch batch = import_run(run, "r", {});
  const HistorySeries& ratio = batch.series.at(
      {"after/before total time_ns on host, idle, command 'new' against 'old'", ""});
  EXPECT_EQ(ratio.points.at(0).value, 1.25);
  EXPECT_EQ(batch.series.at({ratio.traits.ratio.naive, ""}).points.at(0).value, 4);
  EXPECT_EQ(batch.series.at({ratio.traits.ratio.time, ""}).points.at(0).spread.count, 3);
}

TEST(RunImport, AReportedRateAndItsRatioAreBetterHigher) {
  Quantity rate(Quantity::kReported, "send");
  rate.higher_is_better = true;
  const harness::Run run{{.measurements = {{{.subject = "before", .metric = rate}, 4},
                                           {{.subject = "after", .metric = rate}, 2}}},
                         {.date = "2026-03-04"}};
  const Batch batch = import_run(run, "r", {});
  EXPECT_THAT(listed(batch),
              HasSubstr("after/before total reported:send on host, idle 2026-03-04 0.5"));
  for (const auto& [id, series] : batch.series)
    EXPECT_EQ(series.likely_better, Better::kHigher) << id.name;
}

TEST(RunImport, TheRunsVersionsAndNotASubjectsNameSayWhatIsAPerf) {
  const auto series = [](const std::string& subject, std::map<std::string, std::string> versions) {
    const harness::Run run{{.versions = std::move(versions),
                            .binaries = {{subject, "/bin/x", ""}},
                            .checks = {{"a", subject, Result::kPass}}},
                           {.date = "2026-03-04"}};
    const Batch batch = import_run(run, "r", {});
    return batch.series.begin()->first.name + " / " + batch.builds.begin()->perf;
  };
  EXPECT_EQ(series("mine", {{"mine", "6.1.187"}}), "check a on host / 6.1.187");
  EXPECT_EQ(series("perf wrapper", {}), "check a on host, perf wrapper / ");
}

TEST(FileImport, ARatioKnowsItsTermsBehindAPrefixAlsoInACsvThatOnlyNamesIt) {
  const ScratchFolder folder;
  const Key time{.subject = "affinity", .metric = Quantity::kTime};
  Key naive = time;
  naive.subject = "naive";
  Key ratio = time;
  ratio.subject = "affinity/naive";
  write_file(folder / "run",
             to_json({{.measurements = {{time, 1}, {naive, 2}}}, {.date = "2026-03-04"}}));
  write_file(folder / "csv", "date,series,value\n2026-03-04,\"" + name(ratio) + "\",0.5\n");
  for (const std::string prefix : {"", "job/", "my job "}) {
    for (const char* file : {"run", "csv"}) {
      const Batch batch = import_file(folder / file, {.prefix = prefix});
      EXPECT_EQ(batch.series.at({prefix + name(ratio), ""}).traits.ratio,
                (RatioTerms{prefix + name(time), prefix + name(naive)}));
    }
  }
}

TEST(RunImport, AChecksFailureIsAPointAndItsSkipIsNot) {
  const harness::Run run{
      {.checks = {{"a", "perf 6.1", Result::kFail}, {"b", "perf 6.1", Result::kSkip}}},
      {.date = "2026-03-04"}};
  const Batch batch = import_run(run, "r", {});
  EXPECT_EQ(listed(batch), "check a on host 2026-03-04 1");
  EXPECT_EQ(batch.builds.begin()->perf, "6.1");
  EXPECT_THAT(batch.notes, ::testing::ElementsAre(HasSubstr("check b")));
}

TEST(FileImport, RulesSetTheDirectionButAWideOneJudgesNothingUnjudged) {
  const ScratchFolder folder;
  write_file(folder / "h", "date,series,value,better\n2026-03-04,a,1\n2026-03-04,b,1,neither\n");
  const Batch batch =
      import_file(folder / "h", {.prefix = "p/", .better = {{"p/*", Better::kHigher}}});
  EXPECT_EQ(batch.series.at({"p/a", ""}).traits.better, Better::kHigher);
  EXPECT_EQ(batch.series.at({"p/b", ""}).traits.better, Better::kNeither);
}

}  // namespace
}  // namespace perfrig::harness
