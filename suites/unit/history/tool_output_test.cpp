// The texts are as perf 6.12 and 7.3, hyperfine 1.15 and Google Benchmark 1.7 printed them, cut
// down.
#include <fmt/format.h>

#include <cmath>

#include "harness/track/import.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

// "name=VALUEunit" for each, then ^ if higher is better and ~ if neither is.
std::string printed(const std::string& text) {
  std::vector<std::string> all;
  for (const PrintedFigure& it : read_printed_figures(text, "out").figures) {
    all.push_back(fmt::format("{}={:g}{}{}", it.name, it.value, it.unit,
                              it.better == Better::kHigher    ? "^"
                              : it.better == Better::kNeither ? "~"
                                                              : ""));
  }
  return join(all, " | ");
}

std::string printed_refusal(const std::string& text) {
  return message_of<InputError>([&] { printed(text); });
}

std::string notes_on(const std::string& text) {
  return join(import_text(text, "out", {.date = Moment{}}).notes, "\n");
}

std::string with_separator(std::string_view text, std::string_view separator) {
  std::string spelt;
  for (const char c : text) spelt += c == '|' ? separator : std::string_view(&c, 1);
  return spelt;
}

const std::string kPerCore =
    "S0-D0-C1|1|17.40|msec|task-clock|4.13%|7402128|100.00|1.52|CPUs utilized\n"
    "S0-D0-C1|0|<not supported>||cycles|0.00%|0|100.00||\n"
    "S0-D0-C1|1|49||software/config=2,period=1000/|1.18%|7402128|66.67|36.11|K/sec\n"
    "S0-D0-C1|1|48||page-faults:u|0.00%|7402128|100.00||\n";

TEST(PerfStatCsv, EverySeparatorGivesTheSameFiguresAlsoOneThatACellHolds) {
  for (const char* separator : {",", ";", "\t", " ", "|", ":", "::", " ; ", "-", ".", "/", "@@"}) {
    EXPECT_EQ(printed(with_separator(kPerCore, separator)),
              "page-faults:u on S0-D0-C1=48 | software/config=2,period=1000/ on S0-D0-C1=49 | "
              "software/config=2,period=1000/ per second on S0-D0-C1=36110/s~ | "
              "task-clock (CPUs utilized) on S0-D0-C1=1.52~ | task-clock on S0-D0-C1=17.4msec")
        << "'" << separator << "'";
  }
  EXPECT_THAT(
      notes_on(with_separator(kPerCore, ",")),
      AllOf(HasSubstr("so no point: cycles on S0-D0-C1"), HasSubstr("estimates: software/")));
}

TEST(PerfStatCsv, ALocalesDecimalCommaIsReadEvenBetweenCommas) {
  for (const char* separator : {",", ";"}) {
    EXPECT_EQ(printed(with_separator("1,10|msec|task-clock|1100000|100,00||\n48||instructions|"
                                     "1100000|66,67|1,22|insn per cycle\n",
                                     separator)),
              "instructions=48 | instructions (insn per cycle)=1.22^ | task-clock=1.1msec");
  }
}

TEST(PerfStatCsv, IntervalsAddUpOnceWithOrWithoutASummary) {
  const std::string intervals =
      "     0.100170533,CPU1,75,,cs [software],2520819,100.00,,\n0.200000000,CPU1,<not "
      "counted>,,cs [software],0,100.00,,\n"
      "0.253362198,CPU1,5,,cs [software],134040,100.00,,\n";
  for (const std::string& more :
       {std::string(), intervals, std::string("summary,CPU1,80,,cs,2654859,100.00,,\n"),
        std::string("CPU1,80,,cs,2654859,100.00,,\n")}) {
    EXPECT_EQ(printed(intervals + more), "cs on CPU1=80") << more;
  }
}

TEST(PerfStatCsv, ThreadsOfOneNameAddUpButAnEventInTwoGroupsDoesNot) {
  EXPECT_EQ(printed("my-job-3225,4,,cs,10,100.00,,\nmy-job-3226,5,,cs,10,100.00,,\n"),
            "cs of my-job=9");
  EXPECT_EQ(printed("4,,cs,/a,10,100.00,,\n4,,cs,/a,10,100.00,,\n7,,cs,/b,10,100.00,,\n"),
            "cs in /a=4 | cs in /b=7");
}

TEST(PerfStatCsv, MetricsAreReadBesideEventsOnLinesOfTheirOwnAndAlone) {
  EXPECT_EQ(
      printed(
          "CPU0,2728,,instructions,0.00%,1000,100.00,1.3,instructions  "
          "insn_per_cycle\nCPU0,,0.00%,1000,100.00,,,,TopdownL1\n"
          "CPU0,,,,,,25.8,%  tma_retiring\nCPU0,,0.00%,1000,100.00,,,45.8,%  tma_backend_bound\n"),
      "insn_per_cycle on CPU0=1.3instructions^ | instructions on CPU0=2728 | tma_backend_bound on "
      "CPU0=45.8% | tma_retiring on CPU0=25.8%^");
  EXPECT_EQ(printed("socket,cpus,GHz,insn per cycle,\nS0,8,nan,1.22,\n"),
            "insn per cycle on S0=1.22^");
  EXPECT_THAT(printed_refusal("GHz,insn per cycle,%  branch_miss_rate,\n1.22,\n"),
              HasSubstr("1 cells under 3 labels"));
}

TEST(PerfStatCsv, EachAppendedRunHasItsOwnDateAndTheErrorOfItsRepeats) {
  const Batch batch = import_text(
      "# started on Thu Jan  1 02:00:00 2026\n\n50,,cs,2.00%,9,100.00,,\n"
      "# started on Fri Jan  2 02:00:00 2026\n\n60;;cs;9;100.00;;\n",
      "out", {});
  const std::vector<HistoryPoint>& points = batch.series.at({"cs", ""}).points;
  ASSERT_EQ(points.size(), 2);
  EXPECT_EQ(to_string(points[1].when), "2026-01-02T02:00:00Z");
  EXPECT_EQ(points[1].value, 60);
  EXPECT_NEAR(points[0].spread.deviation / std::sqrt(points[0].spread.count), 1, 1e-9);
  EXPECT_THAT(message_of<InputError>([] { import_text("60,,cs,9,100.00,,\n", "out", {}); }),
              HasSubstr("--date"));
}

const std::string kStatJson =
    R"j({"interval" : 0.1, "cpu" : "0", "counter-value" : "11.000000", "unit" : "", "event" : "cs [software]", "event-runtime" : 101, "pcnt-running" : 100.00, "metric-value" : "0.000000", "metric-unit" : "(null)"}
{"interval" : 0.2, "cpu" : "0", "counter-value" : "18.000000", "unit" : "", "event" : "cs", "event-runtime" : 52, "pcnt-running" : 100.00}
{"interval" : 0.2, "cpu" : "0", "counter-value" : "<not counted>", "unit" : "", "event" : "cycles", "event-runtime" : 0, "pcnt-running" : 100.00, "metric-value" : "nan", "metric-unit" : "GHz  cycles_frequency"}
{"interval" : 0.2, "cpu" : "0", "metric-value" : "25.75", "metric-unit" : "%  tma_retiring"}
)j";

TEST(PerfStatJson, GivesTheSameSeriesAsCsvAmongTheCommandsOwnLines) {
  EXPECT_EQ(printed("make: done\n" + kStatJson), "cs on CPU0=29 | tma_retiring on CPU0=25.75%^");
  EXPECT_EQ(
      printed(
          R"({"socket" : "S0", "aggregate-number" : 8, "insn per cycle" : "1.22", "GHz" : "none"})"),
      "insn per cycle on S0=1.22^");
}

const std::string kHyperfineJson = R"({"results": [
  {"command": "a", "mean": 0.3, "median": 0.2, "user": 0.1, "system": 0.05, "times": [0.1, 0.2, 0.6], "exit_codes": [0, 0, 0], "parameters": {"n": "1"}},
  {"command": "a", "mean": 0.5, "median": 0.4, "user": 0.1, "system": 0, "times": [0.4], "exit_codes": [1], "parameters": {"n": "2"}}]})";
const std::string kHyperfineCsv =
    "command,mean,stddev,median,user,system,min,max,parameter_n\na,0.3,0.2,0.2,0.1,0.05,0.1,0.6,"
    "1\na,0.5,0,0.4,0.1,0,0.4,0.4,2\n";

TEST(Hyperfine, JsonAndCsvGiveTheSameMediansAndKeepParametersApart) {
  for (const std::string& text :
       {kHyperfineJson, kHyperfineCsv, "Benchmark 1: a\n" + kHyperfineJson}) {
    EXPECT_EQ(printed(text),
              "a (n=1) cpu_time=0.15s | a (n=1) real_time=0.2s | a (n=2) cpu_time=0.1s | a (n=2) "
              "real_time=0.4s");
  }
  EXPECT_EQ(read_printed_figures(kHyperfineJson, "out").figures.at(1).spread.count, 3);
}

TEST(Hyperfine, AFailureIsNamedAndACrashGivesNoPoint) {
  EXPECT_THAT(notes_on(kHyperfineJson), HasSubstr("that of a failure: a (n=2)"));
  EXPECT_EQ(printed(R"({"results": [{"command": "a", "mean": 0.1, "exit_codes": [0, 139]}]})"), "");
}

const std::string kBenchmarkPreamble =
    "2026-03-04T03:00:00+01:00\nRunning ./bin/bm\nRun on (2 X 2596.12 MHz CPU s)\nCPU Caches:\n"
    "  L1 Data 48 KiB (x2)\n  L1 Instruction 32 KiB (x2)\nLoad Average: 4.70, 5.98, 4.27\ncommit: "
    "abc\n";
const std::string kBenchmarkConsole = R"(---------------------------------------------------
Benchmark                Time             CPU   Iterations UserCounters...
---------------------------------------------------
t<int, long>          2.50 us         2.00 us      1439589 allocs=1.5k bytes_per_second=2k/s a "label", x=1 5 ns
the benchmark's own line
t_BigO                0.10 NlgN       0.04 NlgN
t_RMS                    0 %             1 %
broken          ERROR OCCURRED: 'no device'
)";
const std::string kBenchmarkCsv =
    R"(name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,error_occurred,error_message,"allocs"
"t<int, long>",1439589,2.5,2,us,2048,,"a ""label"", x=1",,,1500
"t_BigO",,0.102463,0.0417629,NlgN,,,,,,
"broken",,,,,,,,true,"no device"
)";

TEST(BenchmarkText, EachFormGivesTheSeriesOfTheJson) {
  const std::string tabular =
      "Benchmark  Time  CPU  Iterations  allocs bytes_per_second\n"
      "\x1b[0;32mt<int, long> \x1b[m\x1b[0;33m 2.50 us  2.00 us \x1b[m 1439589  1.5k  "
      "2Ki/s\nbroken ERROR OCCURRED: 'no device'\n";
  for (const std::string& text : {kBenchmarkConsole, kBenchmarkCsv, tabular}) {
    EXPECT_EQ(printed(text),
              "t<int, long> allocs=1500 | t<int, long> bytes_per_second=2048/s^ | t<int, long> "
              "cpu_time=2000ns | t<int, long> real_time=2500ns");
    const Batch batch = import_text(kBenchmarkPreamble + text, "out", {});
    const auto& [id, series] = *batch.series.begin();
    EXPECT_EQ(id.machine, "2 CPUs, L1 48 KiB");
    EXPECT_EQ(series.program, "bm");
    EXPECT_EQ(series.points.at(0).build->commit, "abc");
    EXPECT_EQ(to_string(series.points.at(0).when), "2026-03-04T02:00:00Z");
    EXPECT_THAT(join(batch.notes, "\n"), HasSubstr("no device"));
  }
}

TEST(BenchmarkText, AggregatesAloneGiveTheMedianAndTheSpread) {
  const auto figures = read_printed_figures(
                           "Benchmark Time CPU Iterations\na_mean 5 ns 5 ns 9\na_median 4 ns 4 ns "
                           "9\na_stddev 1.5 ns "
                           "1.5 ns 9\n"
                           "a_cv 30.00 % 30.00 % 9\nfind_mean 7 ns 7 ns 1000\n",
                           "out")
                           .figures;
  ASSERT_EQ(figures.size(), 4);
  EXPECT_EQ(figures[0].value, 4);
  EXPECT_EQ(figures[0].spread, (Spread{9, 1.5}));
  EXPECT_EQ(figures[3].name, "find_mean real_time");
}

TEST(ToolOutput, JsonIsFoundAmongOtherLinesButASecondDocumentIsNotDropped) {
  const std::string json = "{\n\"benchmarks\": [{\"name\": \"f}\", \"real_time\": 5}]}\n";
  EXPECT_EQ(printed("[INFO] slow path\n{\"level\": \"info\"}\n" + json + "done\n"),
            "f} real_time=5ns");
  EXPECT_THAT(printed_refusal(json + json), HasSubstr("several JSON documents"));
}

TEST(ToolOutput, ARowCutShortIsRefusedInEveryForm) {
  for (const std::string& text :
       {with_separator(kPerCore + "S0-D0-C2|1|4", ","),
        std::string("4,,cs,10,100.00,,\n48,,page-fau\n4,,x,10,100.00,,\n"),
        std::string("4,,cs,10,100.00,,\n48"), kStatJson + R"({"counter-value" : "4)",
        kHyperfineCsv + "b,0.3,0.2,0.", kBenchmarkCsv + "\"u\",14,2",
        kBenchmarkConsole + "u  2.50 us  2.0",
        kBenchmarkConsole + "u  2.50 us  2.00 us 14 items_per_second=4.2"}) {
    EXPECT_THAT(printed_refusal(text), AllOf(HasSubstr("out, line "), HasSubstr("cut short")))
        << text;
  }
}

TEST(ToolOutput, LinesThatGiveNoFigureAreNamed) {
  EXPECT_THAT(notes_on("50%1.10,msec,task-clock,9,100.00,,\r4,,cs,10,100.00,,\r"),
              HasSubstr("passed over, first line 1"));
  EXPECT_THAT(notes_on(kBenchmarkConsole), HasSubstr("passed over"));
  EXPECT_EQ(notes_on("Benchmark Time CPU Iterations\n-----\na 5 ns 5 ns 9\n"), "");
  EXPECT_THAT(printed_refusal("4,,cs,10,100.00,,\n1.1,msec,task-clock,9,100,0.5,CPUs utilized\n"),
              HasSubstr("line 2"));
}

TEST(ToolOutput, ATableForPeopleIsRefusedWithTheOptionThatHelps) {
  EXPECT_THAT(printed_refusal(
                  " Performance counter stats for 'true':\n\n  48  page-faults  # 43.63 K/sec\n"),
              HasSubstr("-x"));
  EXPECT_THAT(printed_refusal("| Command | Mean [ms] |\n| `a` | 5.5 ± 0.7 |\n"),
              HasSubstr("--export-json"));
}

TEST(ToolOutput, ALastRowWithoutALineEndIsRefusedWhereItsCutShows) {
  const std::string stat = "4,,cs,10,100.00,1.5,K/sec\n48,,faults,10,100.00";
  const std::string table =
      "Benchmark Time CPU Iterations UserCounters...\n"
      "a/1 5 ns 5 ns 9 allocs=1.5k hits=2k/s size=4k\n";
  const std::string second = table + "a/2 5 ns 5 ns 9";
  const std::string appended = fmt::format(
      "# started on Thu Jan  1 02:00:00 2026\n{0},6# started on Fri Jan  2 02:00:00 2026\n{0},,\n",
      stat);
  for (const std::string& text :
       {stat, stat + ",", stat + ",61.", stat + ",61.2", stat + ",61.2,", stat + ",61.2,K/s",
        stat + ",0.9,CPUs util", stat + ",61.2\n", second, second + " allo",
        second + " allocs=1.5k", second + " allocs=1.5k hits=2k size=4k",
        second + " allocs=1.5k hits=2k/s size=4", table + "b 5 ns 5 ns 9 allo",
        table + "b 5 ns 5 ns 9 other=", appended}) {
    EXPECT_THAT(printed_refusal(text), AllOf(HasSubstr("out, line "), HasSubstr("cut short")))
        << text;
  }
  for (const std::string& text : {stat + ",,", stat + ",61.2,M/sec", table + "b 5 ns 5 ns 9",
                                  second + " allocs=3k hits=2/s size=4k"}) {
    EXPECT_EQ(printed(text), printed(text + "\n"));
    EXPECT_EQ(notes_on(text), "");
  }
  for (const std::string& text : {stat + ",61.2,%  tma_ret", table + "b 5 ns 5 ns 9 other=15",
                                  kBenchmarkCsv + "\"u\",14,2,2,us,,,,,,15"}) {
    EXPECT_THAT(notes_on(text), HasSubstr("was it cut short?")) << text;
  }
}

TEST(PerfStatCsv, ANumberWithThousandsMarksIsNotTakenForSeveralCells) {
  EXPECT_THAT(printed_refusal("4,,cs,\"910,267\",100.00,,\n"), HasSubstr("thousands"));
  EXPECT_EQ(printed("\"1,100\",msec,task-clock,9,\"100,00\",,\n"), "task-clock=1.1msec");
}

TEST(Hyperfine, APipeGetsTheResultsSoFarAfterEachCommandAndEachCountsOnce) {
  const auto piped = [](const std::string& first, const std::string& both) {
    return "Benchmark 1: a\n  Time (mean ± σ): 1 s ± 0 s [User: 1 s, System: 0 s]\n \n" + first +
           "Benchmark 2: b,\"c\" d\n" + both + "Summary\n  'a' ran\n";
  };
  const std::string json = R"({"results": [{"command": "a", "mean": 1})";
  const std::string csv = "command,mean,stddev\na,1,0\n";
  for (const std::string& text :
       {piped(json + "]}\n", json + R"(, {"command": "b", "mean": 2}]})" + "\n"),
        piped(csv, csv + "b,2,0\n"), csv + csv + "b,2,0\n"}) {
    EXPECT_EQ(printed(text), "a real_time=1s | b real_time=2s") << text;
  }
  EXPECT_THAT(printed_refusal(json + "]}\n" + R"({"results": [{"command": "b", "mean": 2}]})"),
              HasSubstr("several JSON documents"));
}

TEST(BenchmarkText, ASpreadsheetsCopyKeepsItsDateMachineAndCommit) {
  for (const char* separator : {",", ";", "\t"}) {
    const Batch batch = import_text(
        with_separator("2026-03-04T03:00:00+01:00|||||\r\n|||||\r\n\"Running ./real_time\"|||||\r\n"
                       "\"Run on (2 X 2596.12 MHz CPU s)\"|||||\r\ncommit: abc|||||\r\n"
                       "name|iterations|real_time|cpu_time|error_occurred|error_message|hits\r\n"
                       "a|9|2.5E+03|2|||many\r\nits own line||||||\r\nb||||TRUE|no device|\r\n",
                       separator),
        "out", {});
    const HistorySeries& series = batch.series.at({"a real_time", "2 CPUs"});
    EXPECT_EQ(series.program, "real_time");
    EXPECT_EQ(series.points.at(0).value, 2500);
    EXPECT_EQ(series.points.at(0).build->commit, "abc");
    EXPECT_EQ(to_string(series.points.at(0).when), "2026-03-04T02:00:00Z");
    EXPECT_THAT(join(batch.notes, "\n"),
                AllOf(HasSubstr("in an error, so no point: b"), HasSubstr("under: hits")));
  }
  const std::string run = kBenchmarkPreamble + kBenchmarkCsv;
  EXPECT_THAT(printed_refusal(run + run), HasSubstr("another run starts here"));
}

TEST(ToolOutput, ALongNameIsRefusedByItsLimit) {
  const std::string name(5000, 'x');
  for (const std::string& text : {"4,,cs,10,100.00,,\n4,," + name + ",10,100.00,,\n",
                                  "command,mean,stddev\na,1,0\n" + name + ",1,0\n",
                                  "Benchmark Time CPU Iterations\n" + name + " 5 ns 5 ns 9\n"}) {
    EXPECT_THAT(printed_refusal(text), HasSubstr("limit of 4096 bytes"));
  }
  // Release 0.1 took it in this form.
  EXPECT_THAT(printed(R"({"benchmarks": [{"name": ")" + name +
                      R"(", "iterations": 1, "real_time": 2, "cpu_time": 2, "time_unit": "ns"}]})"),
              HasSubstr(name));
}

}  // namespace
}  // namespace perfrig::harness
