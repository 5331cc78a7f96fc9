// What `track check` must know before it says that all is well, and what it tells the night's
// owner.
#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "suites/support/track_fixture.h"

namespace perfrig::harness {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::StartsWith;

// Around 100, and times `ratio` from night 40 on.
std::vector<double> nights_with(std::size_t nights, double ratio = 1, std::uint64_t seed = 1) {
  return nightly_series(NightNoise::kGaussian, seed, nights, 40, ratio);
}

class Verdicts : public Track {
 protected:
  Finished check(const std::string& options = "") const {
    return shell("COLUMNS=300 \"$0\" track check " + options);
  }

  harness::Run checked(const std::string& options = "") const {
    return run_of(check("--json - " + options));
  }

  // The status, which `perfrig report` must give too.
  int status_of(const std::string& options = "") const {
    const int status = check("--json run.json " + options).status;
    EXPECT_EQ(shell(R"("$0" report run.json)").status, status) << options;
    return status;
  }

  void add_file(const std::string& text, const std::string& options = "") const {
    write_file(folder / "file", text);
    const Finished added = shell("\"$0\" track add file " + options);
    ASSERT_EQ(added.status, 0) << added.err;
  }

  // A run with one exact count, or one that ended before it had any.
  void add_run(const std::string& date, const char* cut = nullptr) const {
    const std::string content =
        cut != nullptr
            ? fmt::format(R"("unfinished": [{{"cause": "{}", "detail": "it ended"}}])", cut)
            : R"("checks": [{"name": "sums", "subject": "perf 7.3", "result": "pass", "detail": ""}])";
    add_file(fmt::format(R"({{"format": "perfrig-run", "version": 1, "context": {{"date": "{}",
        "commit": "", "kernel": "", "machine_key": "m", "seed": 0, "command": "check"}}, {}}})",
                         date, content));
  }
};

TEST_F(Verdicts, ASeriesThatGivesOnlyGapsHasStoppedAlsoWhenAllDo) {
  add_nights(csv_nights("parse", nights_with(20)) + night_date(20) + ",parse,NaN,c20\n");
  EXPECT_EQ(status_of(), 77);
  EXPECT_THAT(check("--quiet").out, HasSubstr("1 series stopped reporting"));
  EXPECT_EQ(status_of("--as-of " + night_date(19)), 0);
  EXPECT_EQ(status_of("--as-of " + night_date(20)), 77);
  add_nights(night_date(21) + ",parse,100,c21\n");
  EXPECT_EQ(status_of(), 0);
}

TEST_F(Verdicts, ABenchmarkThatEndsInAnErrorHasStopped) {
  std::string rows = "date,series,value,machine\n";
  for (std::size_t night = 0; night < 20; ++night) {
    rows += fmt::format("{},x/BM_a real_time,{},m\n", night_date(night), nights_with(20)[night]);
  }
  add_file(rows);
  add_file(fmt::format(R"({{"context": {{"date": "{}"}}, "benchmarks": [
      {{"name": "BM_a", "error_occurred": true, "error_message": "no"}}]}})",
                       night_date(20)),
           "--machine m --prefix x/");
  EXPECT_EQ(status_of(), 77);
}

TEST_F(Verdicts, AsOfALaterDayASilentHistoryHasStopped) {
  add_nights(csv_nights("parse", nights_with(20)));
  EXPECT_EQ(status_of("--as-of " + night_date(21)), 0);
  EXPECT_EQ(status_of("--as-of " + night_date(30)), 77);
}

TEST_F(Verdicts, RunsThatWereCutShortEarnNoPassUntilOneIsWhole) {
  for (std::size_t night = 0; night < 3; ++night) add_run(night_date(night) + "T02:00:00Z");
  EXPECT_EQ(status_of(), 0);
  for (std::size_t night = 3; night < 8; ++night) {
    add_run(night_date(night) + "T02:00:00Z", "broken");
    EXPECT_EQ(status_of(), 77) << night;
  }
  EXPECT_THAT(check("--quiet").out, HasSubstr("was cut short"));
  add_run(night_date(7) + "T04:00:00Z");
  EXPECT_EQ(status_of(), 0);
  add_run(night_date(8) + "T02:00:00Z", "unavailable");
  EXPECT_EQ(status_of(), 77);
}

TEST_F(Verdicts, AMissingRunIsInconclusiveButHidesNoRegression) {
  add_nights(csv_nights("parse", nights_with(60)) + night_date(60) +
             ",parse,100,0123456789abcdef\n");
  const std::string later = "--as-of " + night_date(62);
  EXPECT_THAT(check(later).out, HasSubstr("The newest point is 2 days old."));
  EXPECT_EQ(status_of(later + " --max-age 2"), 0);
  EXPECT_EQ(status_of(later + " --max-age 1.5"), 77);
  EXPECT_THAT(check(later + " --max-age 1 --quiet").out, HasSubstr("tonight's run is missing"));
  EXPECT_EQ(status_of("--expect-commit 0123456"), 0);
  EXPECT_EQ(status_of("--expect-commit c59"), 77);
  add_nights(csv_nights("slow", nights_with(60, 1.3)));
  EXPECT_EQ(status_of("--expect-commit c99 --max-age 0"), 1);
}

TEST_F(Verdicts, OtherSeriesEarnNoPassForARunThatCannotBeJudged) {
  add_nights(csv_nights("parse", nights_with(20)) + night_date(21) + ",young,1,c21\n");
  const std::string tonight = "--as-of " + night_date(21);
  EXPECT_EQ(status_of(tonight + " --max-age 3 --expect-commit c19"), 0);
  EXPECT_EQ(status_of(tonight + " --max-age 1"), 77);
  EXPECT_EQ(status_of(tonight + " --expect-commit c21"), 77);
  EXPECT_THAT(check(tonight + " --max-age 1").out, HasSubstr("tonight's run has no verdict"));
}

TEST_F(Verdicts, AnAcceptedReturnFromAWildPointCoversTheRegressionThatItInterrupted) {
  add_file(
      "date,series,value,exact\n2026-03-01,calls,100,yes\n2026-03-02,calls,120,yes\n"
      "2026-03-03,calls,120,yes\n2026-03-04,calls,0,yes\n2026-03-05,calls,120,yes\n"
      "2026-03-06,calls,120,yes\n");
  EXPECT_EQ(status_of(), 1);
  write_file(folder / "perfrig-accepted.csv",
             "date,series,size,reason\n2026-03-05,calls,by 120,meant\n");
  EXPECT_EQ(status_of(), 0);
}

TEST_F(Verdicts, TheNightlyJobFailsWhenTonightsRunIsMissing) {
  const std::string job =
      R"(PERFRIG_BUILD=$(dirname "$0") PERFRIG_NIGHTLY=$PWD PERFRIG_ACCEPTED=$PWD/none.csv )" +
      std::string(source_path("ci/nightly")) + " track";
  add_file("date,series,value,exact\n2026-03-01,calls,1,yes\n2026-03-02,calls,1,yes\n",
           "--db history.db");
  const Finished stale = shell(job);
  EXPECT_EQ(stale.status, 1);
  EXPECT_THAT(stale.out, HasSubstr("track: FAILED"));
  add_file("series,value\ncalls,1\n", "--db history.db --date now --commit \"$(git -C " +
                                          std::string(source_path("ci")) +
                                          " rev-parse HEAD 2>/dev/null || echo none)\"");
  EXPECT_THAT(shell(job).out, HasSubstr("track: passed"));
}

TEST_F(Verdicts, APointDatedAheadIsNamedAndNotJudged) {
  const std::string ahead = to_string(Moment{std::time(nullptr) + 3 * kSecondsPerDay});
  add_nights(csv_nights("calls", {5, 5, 5, 5, 5, 5, 9, 9}) + ahead + ",calls,5,x\n" + ahead +
             ",only ahead,1,x\n");
  EXPECT_EQ(status_of(), 1);
  EXPECT_THAT(check().out, AllOf(HasSubstr("calls on " + ahead), Not(HasSubstr("stopped"))));
  EXPECT_EQ(schema_errors(check("--json -").out), "");
}

TEST_F(Verdicts, AGrossChangeIsSuspectInTheHeadlineAndFailsNothingYet) {
  add_nights(csv_nights("parse", nights_with(41, 10)) + night_date(40) + ",young,1,c40\n");
  EXPECT_EQ(status_of(), 0);
  EXPECT_THAT(check("--quiet").out, AllOf(StartsWith("Suspect change of +"), HasSubstr("c39..c40"),
                                          HasSubstr("1 series is too short to judge")));
  const Change suspect = checked().changes.at(0);
  EXPECT_EQ(suspect.state, ChangeState::kSuspect);
  EXPECT_THAT(track({"accept", "--all", "--reason", "x"}).out, HasSubstr("Accepted 0"));
  EXPECT_THAT(track({"accept", suspect.alert, "--reason", "x"}).out, HasSubstr("Accepted 1"));
  EXPECT_EQ(checked().changes.at(0).state, ChangeState::kAccepted);
}

TEST_F(Verdicts, AGrossImprovementIsSuspectToo) {
  add_nights(csv_nights("parse", nights_with(41, 0.1)));
  EXPECT_THAT(check("--quiet").out, HasSubstr("Suspect improvement of -"));
}

TEST_F(Verdicts, RepetitionsLetAShortSeriesBeJudged) {
  std::string rows;
  for (const double factor : {0.99, 1.0, 1.01}) {
    rows +=
        csv_nights("parse", {100 * factor, 101 * factor, 150 * factor, 151 * factor, 149 * factor});
  }
  add_nights(rows);
  EXPECT_EQ(status_of(), 1);
}

TEST_F(Verdicts, MoreNoiseIsSaidAndFailsNothing) {
  std::vector<double> values = nights_with(100);
  for (std::size_t at = 0; at < 60; ++at) values[at] = 100 + (values[at] - 100) / 6;
  add_nights(csv_nights("parse", values));
  EXPECT_EQ(status_of(), 0);
  EXPECT_THAT(check().out, HasSubstr("More noise, which hides small steps: parse since"));
  EXPECT_EQ(schema_errors(check("--json -").out), "");
}

TEST_F(Verdicts, SeriesAreChosenAndKeepTheirAlertsName) {
  add_nights(csv_nights("a/1", nights_with(60, 1.2)) + csv_nights("a/2", nights_with(60, 1.2, 2)) +
             csv_nights("b", nights_with(60)));
  EXPECT_EQ(status_of("--series b"), 0);
  EXPECT_EQ(status_of("--skip 'a/*'"), 0);
  const harness::Run chosen = checked("--series 'a/*' --skip a/1");
  EXPECT_THAT(chosen.series, SizeIs(1));
  EXPECT_EQ(chosen.changes.at(0).alert, checked().changes.at(0).alert);
  for (const char* slip : {"--series a", "--skip '*'", "--machine m", "--max-age soon",
                           "--min-change b=much", "--repo-url javascript:x"}) {
    EXPECT_EQ(check(slip).status, 2) << slip;
  }
}

TEST_F(Verdicts, EachSeriesMayHaveItsOwnThreshold) {
  add_nights(csv_nights("a", nights_with(60, 1.2)) + csv_nights("b", nights_with(60, 1.2, 2)));
  EXPECT_THAT(checked("--min-change a=30%").changes, SizeIs(1));
  EXPECT_EQ(checked("--min-change a=5 --min-change 30").changes.at(0).series, "a");
  EXPECT_THAT(check("--min-change c=5").out, HasSubstr("'c' matches no series"));

  std::vector<double> calls(55, 10'000);
  calls.insert(calls.end(), {10'001, 10'002, 10'003});
  add_nights(csv_nights("calls", calls));
  EXPECT_EQ(status_of("--min-change 30"), 1);
  EXPECT_EQ(status_of("--min-change '*=30'"), 0);
  EXPECT_THAT(checked("--series calls --min-change calls=0.025").changes, SizeIs(1));
}

TEST_F(Verdicts, WhatWasRaisedTonightIsMarkedAsNew) {
  add_nights(csv_nights("old", {1, 1, 1, 1, 1, 1, 9, 9}) +
             csv_nights("fresh", {1, 1, 1, 1, 1, 1, 1, 2}));
  EXPECT_THAT(check().out, AllOf(ContainsRegex("fresh .* new\n  old .* open\n"),
                                 HasSubstr("2 open regressions, as of 2026-01-08; 1 new tonight")));
  for (const Change& change : checked().changes) EXPECT_EQ(change.is_new, change.series == "fresh");
}

TEST_F(Verdicts, AcceptTakesANameWithItsMachine) {
  add_file(
      "date,series,value,machine,exact\n2026-03-01,calls,1,a,yes\n2026-03-02,calls,2,a,yes\n"
      "2026-03-01,calls,1,b,yes\n2026-03-02,calls,2,b,yes\n");
  EXPECT_THAT(track({"accept", "calls [a]", "--reason", "x"}).out, HasSubstr("Accepted 1"));
  EXPECT_EQ(status_of("--machine a"), 0);
  EXPECT_EQ(status_of("--series 'calls [b]'"), 1);
}

TEST_F(Verdicts, OneSlowDownIsOneEntryWithItsLinksAndCommands) {
  std::string rows;
  for (std::uint64_t i = 0; i < 8; ++i) {
    rows += csv_nights(fmt::format("BM_parse/{}", i), nights_with(60, i == 3 ? 2 : 1.5, i));
  }
  add_nights(rows);
  const std::string alert = checked().changes.at(0).alert;
  const std::string said = check("--html page.html --repo-url https://git.example/p.git").out;
  EXPECT_THAT(said,
              AllOf(ContainsRegex("^Regression of .* in BM_parse/3: .*, at c39\\.\\.c40\\."),
                    HasSubstr("1 open regression, seen in 8 series"), Not(HasSubstr("BM_parse/4")),
                    HasSubstr("perfrig bisect --alert " + alert + " --build")));
  EXPECT_THAT(content("page.html"),
              AllOf(HasSubstr(R"(href="https://git.example/p/compare/c39...c40")"),
                    HasSubstr(R"(href="#series-4")"), HasSubstr(R"(id="series-4")"),
                    HasSubstr("% in c39..c40<"), Not(HasSubstr("% at c40"))));
}

TEST_F(Verdicts, ThePrintedAcceptCommandWorksAsItStands) {
  write_nights("h.csv", csv_nights("parse", nights_with(60, 1.2)));
  const std::string options = " --db 'my history' --accepted ok.csv --min-change 'p*=5'";
  EXPECT_EQ(shell(R"("$0" track add h.csv --db 'my history'; perfrig() { "$0" "$@"; }
      eval "$(COLUMNS=300 "$0" track check)" +
                  options + R"sh( | sed -n 's/^- To accept it: //p')" &&
      "$0" track check)sh" +
                  options)
                .status,
            0);
}

}  // namespace
}  // namespace perfrig::harness
