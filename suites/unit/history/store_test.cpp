#include "harness/track/store.h"

#include <fmt/format.h>

#include "harness/system/files.h"
#include "harness/track/history_csv.h"
#include "harness/track/import.h"
#include "harness/track/nights.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using ::testing::HasSubstr;

class Store : public ::testing::Test {
 protected:
  // Gives the notes.
  std::string add(const std::string& text) {
    const Batch batch = import_text(text, "in", {});
    return join(store.add({&batch, 1}).notes, "\n");
  }

  void add_rows(const std::string& rows) { add("date,series,value,commit,unit\n" + rows); }

  std::string add_benchmark(const char* program, const char* date, int time,
                            const char* more = "") {
    return add(fmt::format(
        R"({{"context": {{"date": "{}", "executable": "{}"}}, "benchmarks": [{{"name": "f", "real_time": {}{}}}]}})",
        date, program, time, more));
  }

  // Each series' name and the values that are judged.
  std::string judged() {
    std::vector<std::string> all;
    store.read(kEndOfTime, [&](const SeriesId& id, const HistorySeries& series) {
      all.push_back(id.name + (series.traits.better == Better::kHigher ? "^" : ""));
      for (const HistoryPoint& point : nights_of(series.points).points)
        all.back() += fmt::format(" {}", point.value);
    });
    return join(all, " | ");
  }

  ScratchFolder folder;
  HistoryStore store{folder / "h.db", HistoryStore::Mode::kCreate};
};

TEST_F(Store, PointsOfOneDateKeepTheOrderOfAddingAlsoThroughAnExport) {
  for (const char* rows : {"2026-03-02,a,3,z,\n2026-03-02,a,2,y,\n", "2026-03-01,a,9,w,\n",
                           "2026-03-02,a,1,x,\n", "2026-03-02,a,3,z,\n"})
    add_rows(rows);
  EXPECT_EQ(judged(), "a 9 3 2 1");
  const std::string exported = export_csv(store);
  store.remove({});
  add(exported);
  EXPECT_EQ(judged(), "a 9 3 2 1");
}

TEST_F(Store, AnOlderCommitMeasuredAgainStaysWhereItWasAndNightsOfOneCommitStayApart) {
  add_rows(
      "2026-03-01,a,5,x,\n2026-03-02,a,7,y,\n2026-03-03,a,8,y,\n2026-03-04,a,1,x,\n2026-03-05,a,9,"
      "y,\n");
  EXPECT_EQ(judged(), "a 5 7 8 9");
  add_rows("2026-03-06,a,2,x,\n");
  EXPECT_EQ(judged(), "a 2 7 8 9") << "two repetitions outvote the first";
  EXPECT_THAT(export_csv(store), HasSubstr("2026-03-04,a,1,x"));
}

TEST_F(Store, APointKeepsTheSpreadOfItsRepetitionsInTheSeriesUnit) {
  add_rows("2026-03-01,a,1,x,ms\n2026-03-01,a,2,x,ms\n2026-03-01,a,3,x,ms\n2026-03-01,a,90,x,ms\n");
  add("date,series,value,unit,repetition_count,repetition_deviation\n2026-03-02,a,2,s,5,0.5\n");
  store.read(kEndOfTime, [](const SeriesId&, const HistorySeries& series) {
    const std::vector<HistoryPoint> points = nights_of(series.points).points;
    EXPECT_EQ(points.at(0).spread.count, 4);
    EXPECT_NEAR(points.at(0).spread.deviation, 2, 0.1);
    EXPECT_EQ(points.at(1).spread, (Spread{5, 500}));
  });
}

TEST_F(Store, ANewSeriesTakesTheDirectionOfItsUnitAndAnUnknownOneIsSaidOnce) {
  EXPECT_THAT(add("date,series,value,unit\n2026-03-01,send,1,ops/s\n2026-03-01,widgets,1,\n"),
              ::testing::EndsWith("says otherwise: widgets"));
  EXPECT_EQ(add("date,series,value,unit\n2026-03-02,send,2,kops/s\n2026-03-02,widgets,1,\n"), "");
  EXPECT_EQ(judged(), "send^ 1 2000 | widgets 1 1");
}

TEST_F(Store, AStoredSeriesKeepsItsDirection) {
  add("date,series,value,better\n2026-03-01,f items_per_second,1,lower\n");
  EXPECT_EQ(add_benchmark("b", "2026-03-02", 5, R"(, "items_per_second": 2)"), "");
  // As an earlier release exported it.
  EXPECT_THAT(add(std::string(kExportHeader) + "\n2026-03-01,send,1,,,ops/s,,,,\n"),
              HasSubstr("--better says which: send"));
  add_rows("2026-03-02,send,2,,ops/s\n");
  EXPECT_EQ(judged(), "f items_per_second 1 2 | f real_time 5 | send 1 2");
}

TEST_F(Store, TwoProgramsEqualNamesStayApartInWhateverOrderTheyCome) {
  add_benchmark("1/tree", "2026-03-01T02:00Z", 200);
  EXPECT_THAT(add_benchmark("1/hash", "2026-03-01T02:05Z", 5),
              HasSubstr("hash has names that tree has too"));
  EXPECT_EQ(add_benchmark("2/hash", "2026-03-02T02:00Z", 6), "");
  add_benchmark("2/tree", "2026-03-02T02:05Z", 201);
  EXPECT_EQ(judged(), "f real_time 200 201 | hash: f real_time 5 6");
}

TEST_F(Store, ARenamedProgramGoesOnWithItsSeriesAndFilesThatNameNoneAreNamed) {
  add_benchmark("old", "2026-03-01T02:00Z", 5);
  EXPECT_THAT(add_benchmark("new", "2026-03-02T02:00Z", 6),
              HasSubstr("new goes on with series of old"));
  EXPECT_EQ(
      add_benchmark("old", "2026-03-01T02:00Z", 5) + add_benchmark("new", "2026-03-03T02:00Z", 7),
      "");
  EXPECT_EQ(judged(), "f real_time 5 6 7");
  add("# started on Thu Jan  1 02:00:00 2026\n50,,cs,9,100.00,,\n");
  EXPECT_THAT(add("# started on Thu Jan  1 02:01:00 2026\n900,,cs,9,100.00,,\n"),
              HasSubstr("--prefix: cs"));
}

TEST_F(Store, RemovingDropsWhatWasFoundAndNothingElse) {
  add_rows(
      "2026-03-01,a[1],1,0123456789,\n2026-03-02,a[1],2,y,\n2026-03-01,a1,3,0123456789,\n2026-03-"
      "03,a1,4,z,\n");
  const std::string whole = judged();
  EXPECT_EQ(store.find({.series = {"a*"}}).size(), 2);
  EXPECT_EQ(store.find({.commit = "012"}).size(), 0);
  EXPECT_THAT(message_of<InputError>([&] {
                store.remove({.series = {"a1", "a2"}});
              }),
              HasSubstr("no series is called 'a2'"));
  EXPECT_EQ(judged(), whole);
  EXPECT_EQ(store.remove({.series = {"a[1]"}, .commit = "0123456"}).at(0).left, 1);
  EXPECT_EQ(judged(), "a1 3 4 | a[1] 2");
  store.remove({.until = parse_moment("2026-03-02")->seconds});
  EXPECT_EQ(judged(), "a1 4");
  add_rows("2026-03-04,a[1],1,,ops/s\n");
  EXPECT_EQ(judged(), "a1 4 | a[1]^ 1") << "a series goes with its last point";
}

TEST_F(Store, RenamingTakesABenchmarksFiguresAlongAndJoinsWhatHasTheNameAlready) {
  add_rows(
      "2026-03-01,f time,1,x,ms\n2026-03-01,f/8 time,2,x,ms\n2026-03-01,fine,3,x,B\n2026-03-01,g "
      "time,2,y,s\n");
  add("date,series,value,ratio_of,ratio_to\n2026-03-01,r,1,f time,f/8 time\n");
  const auto nothing = [](const std::vector<RenamedSeries>&) {};
  EXPECT_THAT(message_of<InputError>([&] {
                store.rename({"fine", "g time"}, nothing);
              }),
              HasSubstr("cannot be one series"));
  EXPECT_THROW(
      store.rename({"f", "g"},
                   [](const auto&) { throw InputError("the acceptances are in the way"); }),
      InputError);
  EXPECT_EQ(store.rename({"f", "g"}, nothing).size(), 2);
  EXPECT_EQ(judged(), "fine 3 | g time 1 2000 | g/8 time 2 | r 1");
  EXPECT_THAT(export_csv(store), HasSubstr(",g time,g/8 time,"));
}

}  // namespace
}  // namespace perfrig::harness
