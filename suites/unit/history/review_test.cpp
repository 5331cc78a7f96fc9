#include "harness/track/review.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "harness/results/exit_status.h"
#include "harness/system/files.h"
#include "harness/track/history_csv.h"
#include "harness/track/import.h"
#include "harness/track/plot_points.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "suites/support/night_replay.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using ::testing::HasSubstr;
using ::testing::SizeIs;

std::vector<double> stepping(std::size_t nights, std::size_t step, double ratio,
                             std::uint64_t seed = 1) {
  return nightly_series(NightNoise::kGaussian, seed, nights, step, ratio);
}

class History : public ::testing::Test {
 protected:
  AddedPoints add_batch(Batch batch) { return store.add({&batch, 1}); }
  AddedPoints add_text(const std::string& csv) { return add_batch(import_csv(csv, "h.csv", {})); }
  void add(const std::string& name, const std::vector<double>& values) {
    add_text("date,series,value,commit\n" + csv_nights(name, values));
  }

  // Sixty nights of two strategies' times, each of which steps by its ratio on night 40.
  void add_strategies(double naive_ratio, double affinity_ratio) {
    const std::vector<double> naive = stepping(60, 40, naive_ratio, 1);
    const std::vector<double> affinity = stepping(60, 40, affinity_ratio, 2);
    std::vector<Batch> batches;
    for (std::size_t night = 0; night < naive.size(); ++night) {
      const harness::Run run{
          {.measurements = {{{.subject = "naive", .metric = Quantity::kTime}, naive[night]},
                            {{.subject = "affinity", .metric = Quantity::kTime}, affinity[night]}}},
          {.date = night_date(night), .kernel = night < 40 ? "6.1" : "6.12"}};
      batches.push_back(import_run(run, "r", {}));
    }
    store.add(batches);
  }

  harness::Run review() {
    return {review_history(store, {.acceptances = load_acceptances(accepted)})};
  }

  void accept(const std::string& rows) { write_file(accepted, "date,series,size,reason\n" + rows); }

  ScratchFolder folder;
  std::string accepted = folder / "accepted.csv";
  HistoryStore store{folder / "h.db", HistoryStore::Mode::kCreate};
};

TEST_F(History, AddingAFileTwiceChangesNoByte) {
  const std::string csv = "date,series,value\n2026-03-04,a,1\n2026-03-04,a,1\n2026-03-04,a,2\n";
  EXPECT_EQ(add_text(csv).fresh, 3);
  const std::string before = read_file(folder / "h.db", kMebibyte);
  EXPECT_EQ(add_text(csv).already_there, 3);
  EXPECT_TRUE(read_file(folder / "h.db", kMebibyte) == before);
  EXPECT_EQ(add_text(csv + "2026-03-05,a,1\n").fresh, 1);
}

TEST_F(History, AnExportGivesEverythingBack) {
  const std::string csv =
      "date,series,value,commit,machine,unit,better,exact,kernel,perf,ratio_of,ratio_to,verbatim,"
      "repetition_count,repetition_deviation,reported_by\n"
      "2026-03-04,\"'=a,\"\"b\"\"\",0.30000000000000004,z,m,ms,higher,no,6.1,6.3,,,,5,0.25,bench\n"
      "2026-03-04,\"'=a,\"\"b\"\"\",-2,y,m,ms,higher,no,6.1,6.3,,,,5,0.25,bench\n"
      "2026-03-05T00:00:00Z,x'); DROP TABLE points; --,1e+300,,,,,,,\n";
  add_text(csv);
  EXPECT_EQ(review().series.at(0).name, "=a,\"b\"");
  const std::string exported = export_csv(store);
  EXPECT_EQ(exported.substr(0, csv.rfind("x')")), csv.substr(0, csv.rfind("x')")));
  EXPECT_EQ(add_text(exported).fresh, 0);
  EXPECT_THAT(exported, HasSubstr("DROP TABLE points; --\",1e+300,"));
}

TEST_F(History, AnOlderCommitMeasuredAgainClosesNoRegressionAndIsNamed) {
  add("calls", {9, 9, 9, 9, 9, 9, 12});
  add_text("date,series,value,commit\n" + night_date(7) + ",calls,9,c2\n");
  EXPECT_EQ(exit_status(review()), kExitFailed);
  EXPECT_THAT(review().notes, ::testing::Contains(HasSubstr("the older commit c2 again")));
}

TEST_F(History, AnotherUnitIsConvertedOrRefusesTheWholeFile) {
  add_text("date,series,value,unit\n2026-03-04,b,900,ms\n");
  add_text("date,series,value,unit\n2026-03-05,b,2,s\n");
  EXPECT_THAT(message_of<InputError>(
                  [&] { add_text("date,series,value,unit\n2026-03-06,a,1\n2026-03-06,b,1,MB\n"); }),
              HasSubstr("'b' is in 'MB', but in 'ms'"));
  ASSERT_THAT(review().series, SizeIs(1));
  EXPECT_EQ(review().series[0].values, (std::vector<double>{900, 2000}));
}

TEST_F(History, AnExactCountAlertsTheFirstNightWithItsCommits) {
  add("calls", {1000, 1000, 1000, 1000, 1000, 1001});
  const Change change = review().changes.at(0);
  EXPECT_TRUE(is_open_regression(change));
  EXPECT_EQ(to_string(change.date), night_date(5));
  EXPECT_EQ(change.commit_before + ".." + change.commit, "c4..c5");
}

TEST_F(History, ADirectionGivenLaterTurnsTheVerdict) {
  add("a", stepping(60, 40, 1.2));
  EXPECT_EQ(exit_status(review()), kExitFailed);
  EXPECT_THAT(add_text("date,series,value,better\n2026-06-01,a,120,higher\n").notes, SizeIs(1));
  EXPECT_EQ(review().changes.at(0).outcome, Outcome::kImproved);
  add_text("date,series,value,better\n2026-06-01,a,120,neither\n");
  EXPECT_THAT(review().changes, SizeIs(0));
}

TEST_F(History, RepetitionsOfOneBadNightAreOnePoint) {
  add("a", stepping(40, 0, 1));
  std::string csv = "date,series,value\n";
  for (int i = 0; i < 9; ++i) csv += fmt::format("{},a,15{}\n", night_date(40), i);
  add_text(csv);
  // Nine points would confirm the change. One can only make it suspect.
  ASSERT_THAT(review().changes, SizeIs(1));
  EXPECT_EQ(review().changes[0].state, ChangeState::kSuspect);
  EXPECT_EQ(exit_status(review()), kExitOk);
  EXPECT_EQ(review().series[0].values.back(), 154);
}

TEST_F(History, KindsOfMachineAreSeriesOfTheirOwn) {
  add_text(
      "date,series,value,machine,exact\n2026-03-04,a,1,small,yes\n2026-03-05,a,9,large,yes\n2026-"
      "03-06,a,1,small,yes\n");
  EXPECT_THAT(review().series, SizeIs(2));
  EXPECT_THAT(review().changes, SizeIs(0));
}

TEST_F(History, StepsOfOneNightAreOneAlertThatKeepsItsName) {
  add("a", stepping(60, 40, 1.2));
  const std::string alert = review().changes.at(0).alert;
  add("b", stepping(60, 41, 1.2, 2));
  add("c", stepping(60, 41, 1.2, 3));
  add("later", stepping(60, 50, 1.2, 4));
  const std::vector<Change> changes = review().changes;
  ASSERT_THAT(changes, SizeIs(4));
  EXPECT_EQ(std::ranges::count(changes, alert, &Change::alert), 3);
}

TEST_F(History, ASeriesThatStoppedIsNamedAndAWeeklyOneIsNot) {
  add("goes on", stepping(30, 0, 1));
  add("missed two", stepping(28, 0, 1));
  add("stopped", stepping(27, 0, 1));
  add_text(
      fmt::format("date,series,value\n{},weekly,1\n{},weekly,2\n", night_date(14), night_date(21)));
  ASSERT_THAT(review().series, SizeIs(4));
  for (const TrackedSeries& series : review().series)
    EXPECT_EQ(series.stopped, series.name == "stopped") << series.name;
}

TEST_F(History, ASlowerMachineLeavesTheRatioToNaiveAlone) {
  add_strategies(1.3, 1.3);
  ASSERT_THAT(review().changes, SizeIs(2));
  for (const Change& change : review().changes) {
    EXPECT_EQ(change.cause, ChangeCause::kMachine);
    EXPECT_THAT(change.versions, ::testing::ElementsAre("kernel 6.1 → 6.12"));
  }
}

TEST_F(History, SlowerCodeMovesTheRatioToNaive) {
  add_strategies(1, 1.3);
  ASSERT_THAT(review().changes, SizeIs(2));
  for (const Change& change : review().changes) EXPECT_EQ(change.cause, ChangeCause::kCode);
}

TEST_F(History, AFasterNaiveIsNoRegressionOfTheOthers) {
  add_strategies(0.7, 1);
  EXPECT_THAT(review().changes, SizeIs(2));
  EXPECT_EQ(exit_status(review()), kExitOk);
}

TEST_F(History, RatiosOfVersion1KeepTheirCauseWhenReadAndWhenUpgraded) {
  add_strategies(0.7, 1);
  const std::string whole = export_csv(store);
  const std::string path = folder / "h.db";
  SQLite::Database(path, SQLite::OPEN_READWRITE)
      .exec(
          "ALTER TABLE points DROP repetitions; ALTER TABLE points DROP deviation; ALTER TABLE "
          "series DROP program; "
          "ALTER TABLE series DROP ratio_of; ALTER TABLE series DROP ratio_to; PRAGMA user_version "
          "= 1");
  const std::string old = read_file(path, kMebibyte);
  EXPECT_EQ(std::ranges::count(review().changes, ChangeCause::kNaive, &Change::cause), 1);
  EXPECT_EQ(export_csv(store), whole);
  EXPECT_TRUE(read_file(path, kMebibyte) == old);
  store.add({});
  EXPECT_EQ(SQLite::Database(path).execAndGet("PRAGMA user_version").getInt(), 3);
  EXPECT_EQ(export_csv(store), whole);
}

TEST_F(History, AnAcceptanceHoldsWhenTheDateMovesButNotForAnotherStep) {
  add("a", stepping(60, 40, 1.2));
  accept(night_date(41) + ",a,20%,meant\n");
  EXPECT_EQ(review().changes.at(0).state, ChangeState::kAccepted);
  accept(night_date(20) + ",a,20%,meant\n");
  EXPECT_EQ(review().changes.at(0).state, ChangeState::kOpen);
}

TEST_F(History, AnAcceptanceForAnotherMachineIsNamed) {
  add_text("date,series,value,machine,exact\n2026-03-04,a,1,big,yes\n2026-03-05,a,2,big\n");
  accept("2026-03-05,a,by 1,meant\n");
  EXPECT_EQ(review().changes.at(0).state, ChangeState::kOpen);
  EXPECT_THAT(review().notes, ::testing::ElementsAre(HasSubstr("the regression is on 'big'")));
}

TEST_F(History, AChangeThatOutgrowsItsAcceptanceIsOpenAgain) {
  add("a", stepping(60, 40, 1.2));
  accept(night_date(40) + ",a,10%,meant\n");
  EXPECT_EQ(review().changes.at(0).state, ChangeState::kOpen);
  append_acceptances(accepted, review().changes, "still meant");
  EXPECT_EQ(review().changes.at(0).state, ChangeState::kAccepted);
  EXPECT_EQ(review().changes.at(0).reason, "still meant");
}

TEST_F(History, AFurtherWorseningOfACountAlertsAgain) {
  add("a", {0, 0, 0, 0, 0, 3});
  EXPECT_EQ(review().changes.at(0).ratio, std::nullopt);
  append_acceptances(accepted, review().changes, "=\"why\", |\nand why");
  EXPECT_EQ(exit_status(review()), kExitOk);
  EXPECT_EQ(review().changes[0].reason, "=\"why\", |\nand why");
  add("a", {0, 0, 0, 0, 0, 3, 4});
  EXPECT_EQ(review().changes.at(0).state, ChangeState::kAccepted);
  EXPECT_EQ(review().changes.at(1).state, ChangeState::kOpen);
}

TEST_F(History, ANameThatCsvWouldChangeCanStillBeAccepted) {
  Batch batch;
  const Build* build = &*batch.builds.emplace().first;
  for (const char* name : {" padded", "no\u00a0break", "'=a"}) {
    batch.series[{name, "box "}] = {{.exact = true}, {{{0}, 1, build}, {{86400}, 2, build}}};
  }
  add_batch(std::move(batch));
  ASSERT_THAT(review().changes, SizeIs(3));
  append_acceptances(accepted, review().changes, "meant");
  EXPECT_EQ(exit_status(review()), kExitOk);
}

TEST_F(History, AcceptancesSavedByASpreadsheetAreReadAndExtendedInTheirOwnLayout) {
  write_file(accepted,
             "\xEF\xBB\xBF# perfrig acceptances version "
             "1;;\r\nSeries;Date;Reason;Size\r\na;04.03.2026;ok;6,50 %");
  const std::vector<Change> changes = {
      {.series = "b", .date = *parse_moment("2026-03-05"), .ratio = 1.1}};
  append_acceptances(accepted, changes, "x");
  EXPECT_THAT(read_file(accepted, kMebibyte), ::testing::EndsWith("%\r\nb;2026-03-05;x;10.0%\r\n"));
  EXPECT_DOUBLE_EQ(load_acceptances(accepted).at(0).size, 0.065);
}

TEST_F(History, OneAcceptanceSettlesTheOrderOfDayAndMonthForTheOthers) {
  accept("3/4/2026,a,6%,x\n3/15/2026,b,6%,x\n");
  EXPECT_EQ(to_string(load_acceptances(accepted).at(0).date), "2026-03-04");
}

TEST_F(History, AcceptancesThatCannotBeReadAreRefusedByLine) {
  for (const char* row : {"2026-03-04,a,0.06,x", "03/04/2026,a,6%,x", "2026-03-04,a,6%",
                          "2026-03-04,,6%,x", "<<<<<<< HEAD"}) {
    accept(row);
    EXPECT_THAT(message_of<InputError>([&] { review(); }), HasSubstr("accepted.csv, line 2: "))
        << row;
  }
  write_file(accepted, "# perfrig acceptances version 2\n");
  EXPECT_THAT(message_of<InputError>([&] { review(); }), HasSubstr("upgrade perfrig"));
}

TEST(PlotPoints, ThinningKeepsTheEndsAndASpike) {
  TrackedSeries series{.values = stepping(1000, 0, 1)};
  series.values[567] = 500;
  for (std::int64_t i = 0; i < 1000; ++i) series.times.push_back(i);
  thin_plot(series, 50);
  EXPECT_THAT(series.values, SizeIs(50));
  EXPECT_THAT(series.times, ::testing::IsSupersetOf({0, 567, 999}));
  EXPECT_TRUE(std::ranges::is_sorted(series.times));
}

}  // namespace
}  // namespace perfrig::harness
