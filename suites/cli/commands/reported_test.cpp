// `compare --reported` and `--allow-status`. The commands print fixed figures.
#include <fmt/format.h>

#include "harness/system/files.h"
#include "perfrig/support/text.h"
#include "suites/support/runs.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::HasSubstr;

Finished compare_printed(const std::string& before, const std::string& after,
                         std::vector<std::string> options = {"--reported"}) {
  options.insert(options.begin(), {"compare", "--before", shell_words({"echo", before}), "--after",
                                   shell_words({"echo", after})});
  return run_perfrig(options);
}

std::string benchmark_json(double time, const char* unit) {
  return fmt::format(R"({{"context": {{"date": "2026-03-04T02:00:00+00:00"}}, "benchmarks": [
    {{"name": "BM_sort", "iterations": 1, "real_time": {0}, "cpu_time": {0}, "time_unit": "{1}"}}]}})",
                     time, unit);
}

std::string figure_rows(const std::string& rows, const std::string& last_column = "unit") {
  std::string text = "date,series,value," + last_column;
  for (const std::string_view row : words(rows)) text += fmt::format("\n2026-03-04,{}", row);
  return text;
}

TEST(Reported, ABenchmarkThatTakesTwiceAsLongRegressesInAnyUnit) {
  const Finished finished = compare_printed(benchmark_json(1500, "ns"), benchmark_json(3, "us"),
                                            {"--reported", "--json", "-"});
  EXPECT_EQ(finished.status, 1);
  EXPECT_EQ(schema_errors(finished.out), "");
  std::size_t gates = 0;
  for (const Verdict& verdict : run_of(finished).verdicts) {
    if (!verdict.gate) continue;
    ++gates;
    EXPECT_THAT(name(verdict.key.metric), testing::StartsWith("reported:BM_sort"));
    EXPECT_EQ(verdict.key.metric.unit, "ns");
    EXPECT_EQ(verdict.ratio, 2);
  }
  EXPECT_GE(gates, 1);
  EXPECT_EQ(compare_printed(benchmark_json(3000, "ns"), benchmark_json(3, "us")).status, 0);
}

TEST(Reported, TheDirectionComesFromTheTextOrTheUser) {
  const std::string fast = figure_rows("load,200,higher", "better");
  const std::string slow = figure_rows("load,100,higher", "better");
  EXPECT_EQ(compare_printed(fast, slow).status, 1);
  EXPECT_EQ(compare_printed(slow, fast).status, 0);
  const auto with_rule = [](const char* rule) {
    return compare_printed(figure_rows("zorks,200,"), figure_rows("zorks,100,"),
                           {"--reported", "--better", rule})
        .status;
  };
  EXPECT_EQ(with_rule("z*=higher"), 1);
  EXPECT_EQ(with_rule("neither"), 77);
  EXPECT_EQ(with_rule("zork=higher"), 2);
  EXPECT_THAT(compare_printed(figure_rows("zorks,200,"), figure_rows("zorks,100,")).out,
              HasSubstr("Lower was taken to be better for zorks"));
}

TEST(Reported, AFigureThatIsGoneOrHasNoRatioIsInconclusiveAndANewOneIsNot) {
  const std::string one = figure_rows("a,1,ms");
  const std::string two = figure_rows("a,1,ms\nb,1,ms");
  const Finished gone = compare_printed(two, one);
  EXPECT_EQ(gone.status, 77);
  EXPECT_THAT(gone.out, HasSubstr("does not print it"));
  EXPECT_EQ(compare_printed(one, two).status, 0);
  EXPECT_EQ(compare_printed(one, figure_rows("a,1,bytes")).status, 77);
  EXPECT_EQ(compare_printed(one, figure_rows("a,-1,ms")).status, 77);
}

TEST(Reported, AFigureThatOnlyTheAfterCommandSometimesLacksIsInconclusive) {
  const ScratchFolder folder;
  write_file(folder / "bench",
             "echo series,value; echo a,1\n"
             "if [ -e \"$0.ran\" ]; then rm \"$0.ran\"; else : >\"$0.ran\"; echo b,1; fi\n");
  const Finished finished = run_perfrig(
      {"compare", "--before", shell_words({"echo", "series,value\na,1\nb,1"}), "--after",
       shell_words({"sh", folder / "bench"}), "--reported", "--pairs", "30", "--markdown", "-"});
  EXPECT_EQ(finished.status, 77);
  EXPECT_THAT(finished.out, HasSubstr("does not print it in every run"));
}

TEST(Reported, HyperfinesOnlyCommandIsPairedWhateverItsName) {
  const std::string header = "command,mean,stddev\n";
  EXPECT_EQ(compare_printed(header + "old/a,1,0", header + "new/a,2,0").status, 1);
  EXPECT_EQ(compare_printed(header + "old/a,1,0", header + "new/a,1,0").status, 0);
  const Finished several =
      compare_printed(header + "old/a,1,0\nold/b,1,0", header + "new/a,1,0\nnew/b,1,0",
                      {"--reported", "--markdown", "-"});
  EXPECT_EQ(several.status, 77);
  EXPECT_THAT(several.out, HasSubstr("name the commands alike"));
}

TEST(Reported, WhatTheImporterRemarksIsInTheReportOnce) {
  const auto with_status = [](int status) {
    return fmt::format(R"({{"results": [{{"command": "a", "mean": 1, "exit_codes": [{}]}}]}})",
                       status);
  };
  const Finished failed =
      compare_printed(with_status(0), with_status(1), {"--reported", "--json", "-"});
  EXPECT_THAT(run_of(failed).notes,
              testing::ElementsAre(testing::StartsWith(
                  "In the output of --after: exited with another status than 0")));
  EXPECT_THAT(compare_printed(with_status(0), with_status(139)).err,
              HasSubstr("has no figure (killed by a signal"));
}

TEST(Reported, AHistoryKeepsAFiguresUnitAndDirection) {
  const ScratchFolder folder;
  const std::string text = "series,value,unit,better\nload,200,zorks,higher";
  const std::string run = folder / "run.json";
  const std::string db = folder / "history.db";
  ASSERT_EQ(compare_printed(text, text, {"--reported", "--json", run}).status, 0);
  ASSERT_EQ(run_perfrig({"track", "add", "--db", db, run}).status, 0);
  EXPECT_THAT(run_perfrig({"track", "export", "--db", db}).out, HasSubstr(",zorks,higher,"));
}

TEST(Reported, TheHeadlineHasTheWorstFiguresAndCountsTheRest) {
  std::string before;
  std::string after;
  for (int i = 1; i <= 7; ++i) {
    before += fmt::format("f{},1,ms\n", i);
    after += fmt::format("f{},{},ms\n", i, i + 1);
  }
  const Finished finished =
      compare_printed(figure_rows(before), figure_rows(after), {"--reported", "--markdown", "-"});
  EXPECT_THAT(finished.out, HasSubstr(": f7 from 1.00 ms to 8.00 ms; f6"));
  EXPECT_THAT(finished.out, HasSubstr("and 2 more figures"));
}

TEST(Reported, OutputWithoutFiguresIsRefused) {
  for (const char* output : {"", "all done"}) {
    const Finished finished = compare_printed(figure_rows("a,1,ms"), output);
    EXPECT_EQ(finished.status, 2);
    EXPECT_THAT(finished.err, HasSubstr("the output of the --after command"));
  }
}

TEST(Reported, WithoutTheOptionOnlyACommandThatPrintsFiguresGetsAHint) {
  const auto report = [](const std::string& output) {
    return compare_printed(output, output, {"--gate", "time", "--pairs", "1"}).out;
  };
  EXPECT_THAT(report(benchmark_json(1, "ns")), HasSubstr("--reported"));
  EXPECT_THAT(report("all done"), testing::Not(HasSubstr("--reported")));
}

TEST(AllowStatus, OnlyTheListedStatusesAreNoFailure) {
  const auto compare = [](const char* after, const char* allowed) {
    return run_perfrig({"compare", "--before", "true", "--after", after, "--gate", "time",
                        "--pairs", "1", "--allow-status", allowed, "--markdown", "-"});
  };
  const Finished refused = compare("sh -c 'exit 4'", "1");
  EXPECT_EQ(refused.status, 3);
  EXPECT_THAT(refused.err, HasSubstr("--allow-status 4"));
  const Finished allowed = compare("sh -c 'exit 4'", "1,4");
  EXPECT_EQ(allowed.status, 77);
  EXPECT_THAT(allowed.out, HasSubstr("may not do the same work"));
  EXPECT_EQ(compare("sh -c 'kill -TERM $$'", "143").status, 3);
}

}  // namespace
}  // namespace perfrig::harness
