// Whatever a history holds, its export gives the same history again.
#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <random>

#include "harness/system/files.h"
#include "harness/track/history_csv.h"
#include "harness/track/import.h"
#include "perfrig/support/error.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using namespace std::string_view_literals;

class RoundTrip : public ::testing::Test {
 protected:
  std::string any_text(std::size_t most_pieces) {
    static constexpr std::array kPieces{
        "a"sv,  "é"sv,  "1"sv,  " "sv,  "\t"sv,   "\n"sv,     "\r"sv,     "\r\n"sv, "\0"sv,
        ","sv,  ";"sv,  "|"sv,  "\""sv, "'"sv,    "="sv,      "-"sv,      "@"sv,    "#"sv,
        "\\"sv, "ms"sv, "\v"sv, "{"sv,  "\xff"sv, "\u00a0"sv, "\ufeff"sv, "\xc2"sv, kExportHeader};
    std::string text;
    for (auto left = random() % (most_pieces + 1); left > 0; --left) {
      text += kPieces[random() % kPieces.size()];
    }
    return text;
  }

  HistoryPoint any_point(Batch& batch, std::size_t pieces) {
    static constexpr std::array kValues{1.234, 1234.0, -0.001, 5e-324, 1.7976931348623157e308};
    const double bits = std::bit_cast<double>(random());
    const bool timed = random() % 2 == 0;
    const std::uint64_t seconds = random() % (random() % 2 == 0 ? 2 : 253'402'300'800);
    const Build build{any_text(pieces), any_text(pieces), any_text(pieces)};
    return {{static_cast<std::int64_t>(seconds - (timed ? 0 : seconds % kSecondsPerDay)), timed},
            random() % 2 == 0 && std::isfinite(bits) ? bits : kValues[random() % kValues.size()],
            &*batch.builds.insert(build).first,
            random() % 2 == 0 ? Spread{} : Spread{3, kValues[random() % 2]}};
  }

  static std::vector<std::string> all_of(HistoryStore& store) {
    std::vector<std::string> facts;
    store.read(kEndOfTime, [&](const SeriesId& id, const HistorySeries& series) {
      const auto& [unit, better, exact, ratio] = series.traits;
      facts.insert(facts.end(),
                   {id.name, id.machine, unit, ratio.time, ratio.naive, series.program});
      facts.push_back(
          fmt::format("{} {}", better ? static_cast<int>(*better) : -1, exact ? int{*exact} : -1));
      for (const auto& [when, value, build, spread] : series.points) {
        facts.insert(facts.end(), {fmt::format("{} {} {:a} {} {:a}", when.seconds, when.has_time,
                                               value, spread.count, spread.deviation),
                                   build->commit, build->kernel, build->perf});
      }
    });
    return facts;
  }

  static void expect_round_trip(const Batch& batch) {
    const ScratchFolder folder;
    HistoryStore first(folder / "first", HistoryStore::Mode::kCreate);
    HistoryStore second(folder / "second", HistoryStore::Mode::kCreate);
    first.add({&batch, 1});
    write_file_in_place(folder / "all.csv", export_csv(first));
    const Batch again = import_file(folder / "all.csv", {});
    EXPECT_THAT(again.notes, ::testing::IsEmpty());
    second.add({&again, 1});
    EXPECT_TRUE(all_of(first) == all_of(second)) << export_csv(first).substr(0, 2000);
    EXPECT_EQ(first.add({&again, 1}).fresh, 0);
  }

  std::mt19937_64 random{1};
};

TEST_F(RoundTrip, AnyTextDateAndValue) {
  for (int round = 0; round < 30 && !HasFailure(); ++round) {
    const bool large = round % 10 == 0;
    Batch batch;
    for (int left = large ? 400 : 1; left > 0; --left) {
      HistorySeries& series = batch.series[{any_text(4) + (left % 2 ? "a" : " "), any_text(2)}];
      series.program = any_text(2);
      series.traits.unit = any_text(large ? 4 : 1);
      if (random() % 2 == 0) series.traits.better = static_cast<Better>(random() % 3);
      if (random() % 2 == 0) series.traits.ratio = {any_text(2) + "a", any_text(2)};
      if (random() % 2 == 0) series.traits.exact = random() % 2 == 0;
      for (auto points = 1 + random() % 4; points > 0; --points) {
        series.points.insert(series.points.end(), 1 + random() % 2,
                             any_point(batch, large ? 5 : 0));
      }
    }
    expect_round_trip(batch);
  }
}

TEST_F(RoundTrip, TextPastTheLimitsOfOtherFiles) {
  Batch batch;
  batch.series[{std::string(2'000'000, 'a'), std::string(70'000, '"')}] = {
      {.unit = std::string(5000, 'u')}, {any_point(batch, 0)}};
  expect_round_trip(batch);
}

TEST_F(RoundTrip, AnExportHasNoLimitOfSeries) {
  std::string rows;
  for (int series = 0; series <= 200'000; ++series)
    rows += fmt::format("\n1773531000,{},1", series);
  EXPECT_EQ(import_csv(std::string(kExportHeader) + rows, "h.csv", {}).series.size(), 200'001);
  EXPECT_THAT(message_of<InputError>([&] { import_csv("date,series,value" + rows, "h.csv", {}); }),
              ::testing::HasSubstr("limit of 200000 series"));
}

TEST_F(RoundTrip, WhatCouldNotBeReadBackIsNeverStored) {
  const ScratchFolder folder;
  const Batch batch =
      import_csv("date,series,value,unit\n2026-03-04,a,1,ns\n2026-03-05,a,1e308,s\n", "h.csv", {});
  EXPECT_THAT(message_of<InputError>([&] {
                HistoryStore(folder / "h", HistoryStore::Mode::kCreate).add({&batch, 1});
              }),
              ::testing::HasSubstr("a value of 'a' is too large"));
  EXPECT_FALSE(parse_moment("9999-12-31T23:00-05:00"));
}

}  // namespace
}  // namespace perfrig::harness
