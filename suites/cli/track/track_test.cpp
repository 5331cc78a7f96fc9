#include <algorithm>
#include <filesystem>

#include "perfrig/support/text.h"
#include "suites/support/figures.h"
#include "suites/support/track_fixture.h"

namespace perfrig::harness {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::vector<double> with_step(std::size_t nights, double ratio) {
  return nightly_series(NightNoise::kGaussian, 1, nights, 40, ratio);
}

TEST_F(Track, ARegressionFailsUntilItIsAcceptedAndAFurtherOneFailsAgain) {
  std::vector<double> values = with_step(80, 1.2);
  add_nights(csv_nights("parse", {values.begin(), values.begin() + 60}));
  const Finished checked = track({"check", "--json", "-"});
  EXPECT_EQ(checked.status, 1);
  EXPECT_EQ(schema_errors(checked.out), "");
  const Change change = run_of(checked).changes.at(0);
  EXPECT_EQ(change.series, "parse");
  EXPECT_EQ(to_string(change.date), night_date(40));
  EXPECT_NEAR(*change.ratio, 1.2, 0.03);

  EXPECT_EQ(track({"accept", change.alert, "--reason", "Checks more"}).status, 0);
  const Finished accepted = track({"check", "--verbose"});
  EXPECT_EQ(accepted.status, 0);
  EXPECT_THAT(accepted.out, HasSubstr("accepted: Checks more"));

  for (std::size_t night = 70; night < values.size(); ++night) values[night] *= 1.15;
  add_nights(csv_nights("parse", values));
  EXPECT_EQ(track({"check"}).status, 1);
  EXPECT_EQ(track({"accept", "--all", "--reason", "And more"}).status, 0);
  EXPECT_EQ(track({"check"}).status, 0);
}

TEST_F(Track, AsOfSeesToTheEndOfThatDayAndNoFurther) {
  write_file(
      folder / "h.csv",
      "date,series,value,exact\n2026-03-03,a,1,yes\n2026-03-04T23:59:59Z,a,2\n2026-03-05,a,1\n");
  ASSERT_EQ(track({"add", "h.csv"}).status, 0);
  EXPECT_EQ(track({"check", "--as-of", "2026-03-02", "--json", "none.json"}).status, 77);
  EXPECT_EQ(shell(R"("$0" report none.json)").status, 77);
  EXPECT_EQ(track({"check", "--as-of", "2026-03-03"}).status, 77);
  EXPECT_EQ(track({"check", "--as-of", "2026-03-04"}).status, 1);
  EXPECT_EQ(track({"check"}).status, 0);
}

TEST_F(Track, AHistoryTooShortToJudgeIsASkipAndNoPass) {
  add_nights(csv_nights("young", {10.1, 10.2, 9.9, 50.3, 50.1}));
  const Finished checked = track({"check"});
  EXPECT_EQ(checked.status, 77);
  EXPECT_THAT(checked.out, HasSubstr("Too few points"));
  add_nights(csv_nights("steady", with_step(20, 1)));
  EXPECT_EQ(track({"check"}).status, 0);
}

TEST_F(Track, SeriesThatStoppedEarnNoPassForOnesTooYoungToJudge) {
  std::string rows = csv_nights("old name", with_step(20, 1));
  for (std::size_t night = 20; night < 24; ++night) rows += night_date(night) + ",new name,500\n";
  add_nights(rows);
  const Finished checked = track({"check"});
  EXPECT_EQ(checked.status, 77);
  EXPECT_THAT(checked.out, Not(HasSubstr("No open regression")));
}

TEST_F(Track, ADirectionThatMatchesNoSeriesIsNamed) {
  write_nights("h.csv", csv_nights("Throughput", {1}));
  EXPECT_THAT(track({"add", "h.csv", "--better", "through*=higher"}).out,
              HasSubstr("'through*' matches no series"));
  EXPECT_THAT(track({"add", "h.csv", "--better", "Through*=higher"}).out,
              Not(HasSubstr("matches no series")));
}

TEST_F(Track, EveryFormatCarriesTheSameVerdictsAndKeepsNamesText) {
  add_nights(csv_nights("\"=<script>|\"\"x\"", with_step(60, 1.2)) +
             csv_nights("steady", with_step(60, 1)) + csv_nights("ended", with_step(30, 1)) +
             night_date(59) + ",new,1\n");
  EXPECT_EQ(track({"check", "--html", "a/page.html", "--markdown", "r.md", "--junit", "r.xml",
                   "--csv", "r.csv", "--json", "r.json"})
                .status,
            1);
  const std::string page = content("a/page.html");
  EXPECT_THAT(page, HasSubstr("steady"));
  EXPECT_LT(page.find("Open regressions"), page.find("steady"));
  EXPECT_THAT(
      page, AllOf(HasSubstr("c39..c40"), HasSubstr("&lt;script&gt;"), Not(HasSubstr("<script>"))));
  EXPECT_THAT(content("r.md"), AllOf(HasSubstr("1 open regression"), HasSubstr("ended"),
                                     Not(HasSubstr("<script>|"))));
  EXPECT_THAT(content("r.xml"), AllOf(HasSubstr(R"(tests="4")"), HasSubstr(R"(failures="1")"),
                                      HasSubstr(R"(skipped="2")")));
  EXPECT_THAT(content("r.csv"), HasSubstr("\n\"'=<script>|\"\"x\"," + night_date(40)));

  EXPECT_EQ(shell(R"("$0" report r.json --html again.html)").err, "");
  EXPECT_TRUE(content("again.html") == page);
  EXPECT_THAT(
      shell(R"(sed 's/"date": *"[0-9-]*"/"date": "soon"/' r.json | "$0" report /dev/stdin)").err,
      HasSubstr("changes[0].date must be a date"));
}

TEST_F(Track, ManyAlertsAreCutShortAndCounted) {
  std::string rows;
  for (std::size_t i = 0; i < 120; ++i) {
    std::vector<double> values(5 + i % 30, 10);
    values.resize(i < 60 ? 40 : values.size() + 1, i % 2 == 0 || i >= 60 ? 11 : 9);
    rows += csv_nights("s" + std::to_string(i), values);
  }
  add_nights(rows);
  EXPECT_THAT(track({"check", "--verbose", "--html", "page.html"}).out,
              AllOf(HasSubstr("30 open regressions, seen in 90 series"), HasSubstr("And 10 more")));
  EXPECT_THAT(content("page.html"),
              AllOf(HasSubstr("Every open regression"), HasSubstr("<figcaption>s119")));
}

TEST_F(Track, TheHeadlineIsTheLargestRegressionOfTheNewestAlert) {
  add_nights(csv_nights("older", {1, 1, 1, 1, 1, 1, 9, 9, 9}) +
             csv_nights("small", {8, 8, 8, 8, 8, 8, 8, 8, 9}) +
             csv_nights("large", {2, 2, 2, 2, 2, 2, 2, 2, 3}) +
             csv_nights("better", {9, 9, 9, 9, 9, 9, 9, 9, 1}));
  EXPECT_EQ(shell(R"(COLUMNS=200 "$0" track check --quiet)").out,
            "Regression of +50.0% in large: 2 → 3, since " + night_date(8) + ", at c7..c8.\n");
  EXPECT_THAT(track({"check"}).out, ::testing::ContainsRegex("\n  large .* 1 series .*\n  older "));
  EXPECT_THAT(track({"accept", "--all", "--reason", "Meant"}).out,
              ::testing::StartsWith("Accepted 3 regressions"));
  EXPECT_THAT(track({"check"}).out, ::testing::StartsWith("No open regression in 4 series"));
}

TEST_F(Track, OptionsSayWhatAFileDoesNot) {
  write_file(folder / "h.csv", "date;series;value\n03/04/2026;a;1,234\n");
  EXPECT_EQ(
      track({"add", "--better", "x/*=higher", "h.csv", "--dates", "day-first", "--decimal", "comma",
             "--prefix", "x/", "--machine", "m", "--commit", "abc", "--db", "deep/h.db"})
          .status,
      0);
  EXPECT_THAT(track({"--db", "deep/h.db", "export"}).out,
              HasSubstr("\n2026-04-03,x/a,1.234,abc,m,,higher,"));
}

TEST_F(Track, BadUsageIsRefusedByItsCause) {
  EXPECT_THAT(track({"check"}).err, HasSubstr("there is no history here"));
  EXPECT_FALSE(std::filesystem::exists(folder / "perfrig-history.db"));
  add_nights(csv_nights("parse", with_step(60, 1.2)));
  for (const auto& [arguments, cause] : std::map<std::vector<std::string>, std::string>{
           {{"check", "--as-of", "tuesday"}, "write the date as"},
           {{"check", "--json", "perfrig-history.db"}, "would overwrite"},
           {{"export", "--csv", "./perfrig-history.db"}, "would overwrite"},
           {{"add", "new.json", "--csv", "nights.csv"}, "would leave nights.csv empty"},
           {{"accept", "--all", "--reason=x", "--csv", "nights.csv"}, "leave nights.csv empty"},
           {{"check", "--db", "nights.csv"}, "not a history"},
           {{"add", "nights.csv", "--db", "nights.csv"}, "not a history"},
           {{"add", "nights.csv", "--better", "faster"}, "lower, higher or neither"},
           {{"add", "/dev/null"}, "the file is empty"},
           {{"accept", "prase", "--reason", "x"}, "did you mean 'parse'"},
           {{"accept", "--reason", "x"}, "--all"},
           {{"accept", "parse", "--reason", " "}, "say why"}}) {
    const Finished refused = track(arguments);
    EXPECT_EQ(refused.status, 2) << join(arguments, " ");
    EXPECT_THAT(refused.err, HasSubstr(cause));
  }
}

TEST_F(Track, TheStepsThatRealProjectsMarkedAreFoundAndTheirOutlierIsNot) {
  SKIP_WITHOUT_TEST_DATA("history");
  // Whether a change with that outcome is dated within `reach` rows of each row, as "y" or "n".
  const auto found = [&](const std::string& file,
                         const std::vector<std::pair<std::size_t, Outcome>>& marks,
                         std::size_t reach) {
    const std::string path = *test_data("history/" + file);
    track({"add", path, "--db", file + ".db"});
    const harness::Run run = run_of(track({"check", "--db", file + ".db", "--json", "-"}));
    const std::string text = read_file(path, kMebibyte);
    const std::vector<std::string_view> lines = split(text, '\n');
    std::string answers;
    for (const auto& mark : marks) {
      const auto near = [&](const Change& change) {
        const std::string_view* row = &lines.at(mark.first + 1);
        return change.outcome == mark.second &&
               std::any_of(row - reach, row + reach + 1, [&](std::string_view line) {
                 return line.starts_with(to_string(change.date));
               });
      };
      answers += std::ranges::any_of(run.changes, near) ? 'y' : 'n';
    }
    return answers;
  };
  constexpr Outcome kWorse = Outcome::kRegressed;
  constexpr Outcome kBetter = Outcome::kImproved;
  EXPECT_EQ(found("perfherder-runs2.csv", {{899, kWorse}, {972, kBetter}, {1551, kBetter}}, 2),
            "yyy");
  EXPECT_EQ(found("tigerbeetle.csv",
                  {{15, kWorse}, {71, kBetter}, {95, kWorse}, {10, kWorse}, {10, kBetter}}, 2),
            "yyynn");
  track({"add", *test_data("history/perfherder-runs5.csv")});
  EXPECT_EQ(run_of(track({"check", "--json", "-"})).changes.size(), 0);
}

TEST_F(Track, CTestTakesAPublishedFigureAsAMeasurement) {
  SKIP_WITHOUT_PROGRAM("ctest");
  write_file(folder / "figure", figure_line("\"read\" IPIs, host", 2.5));
  write_file(folder / "CTestTestfile.cmake", "add_test(figure cat figure)\n");
  write_file(folder / "DartConfiguration.tcl", "BuildDirectory: " + folder.path() + "\n");
  EXPECT_THAT(shell("ctest -T Test >/dev/null && cat Testing/*/Test.xml").out,
              ::testing::ContainsRegex(
                  "numeric/double\" name=\" read  IPIs, host\">[[:space:]]*<Value>2.5<"));
}

}  // namespace
}  // namespace perfrig::harness
