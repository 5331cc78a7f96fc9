// The figures of docs/tracking.md. The detector's constants were chosen on seeds below 1,000,000.
#include <fmt/format.h>

#include <algorithm>

#include "harness/statistics/robust.h"
#include "harness/statistics/shifts.h"
#include "suites/support/figures.h"
#include "suites/support/track_fixture.h"

namespace perfrig::harness {
namespace {

constexpr std::uint64_t kUnseenSeed = 7'000'000;

const std::map<NightNoise, std::string> kNoiseNames = {
    {NightNoise::kGaussian, "Gaussian"},      {NightNoise::kSpikes, "spikes"},
    {NightNoise::kCorrelated, "AR(1) 0.4"},   {NightNoise::kTwoModes, "two modes"},
    {NightNoise::kHeavyTails, "heavy tails"}, {NightNoise::kWandering, "AR(1) 0.7"},
    {NightNoise::kFarModes, "far modes"},     {NightNoise::kCoarse, "coarse timer"}};

void publish_replay(const std::string& name, const ReplayScore& score) {
  publish_figure(name + ": false alerts in 1,000 series-nights", score.false_per_thousand());
  publish_figure(name + ": share of steps found", score.found_share());
  publish_figure(name + ": median delay in nights", median(score.delays));
}

TEST(Tracking, FourThousandReplayedSeriesMeetTheTargets) {
  const ReplayScore score = replay_nights(kTargetNoises, kUnseenSeed, 4000);
  publish_replay("pooled", score);
  EXPECT_LE(score.false_per_thousand(), 0.25);
  EXPECT_GE(score.found_share(), 0.975);
  EXPECT_LE(median(score.delays), 5);
}

TEST(Tracking, NoKindOfNoiseRaisesFalseAlertsOftenInALongQuietHistory) {
  constexpr std::size_t kSeries = 200;
  for (const auto& [noise, name] : kNoiseNames) {
    const ReplayScore score = replay_nights({noise}, 2 * kUnseenSeed, 500);
    publish_replay(name, score);
    EXPECT_LT(score.false_per_thousand(), 1.5) << name;
    EXPECT_GE(score.found_share(), noise == NightNoise::kFarModes ? 0.238 : 0.8) << name;
    double shifts = 0;
    for (std::size_t i = 0; i < kSeries; ++i) {
      shifts += static_cast<double>(
          std::ranges::count(find_noisy_shifts(nightly_series(noise, 3 * kUnseenSeed + i, 1000)),
                             false, &Shift::suspect));
    }
    publish_figure(name + ": changes in 1,000 quiet nights", shifts / kSeries);
    EXPECT_LE(shifts / kSeries, noise == NightNoise::kWandering ? 3 : 1.2) << name;
  }
}

class TrackingCost : public Track {
 protected:
  // Seconds of processor time to add, and to check, that many series of 1,000 nights.
  std::pair<double, double> cost_of(std::size_t series) const {
    std::string rows;
    for (std::size_t i = 0; i < series; ++i) {
      rows += csv_nights(fmt::format("series {}", i),
                         nightly_series(kTargetNoises[i % 4], i, 1000, i, i % 10 == 0 ? 1.06 : 1));
    }
    write_nights("all.csv", rows);
    const std::string db = fmt::format("{}.db", series);
    const Finished added = track({"add", "all.csv", "--db", db});
    const Finished checked =
        track({"check", "--db", db, "--out", "site", "--as-of", night_date(999)});
    EXPECT_EQ(added.status, 0) << added.err;
    EXPECT_EQ(checked.status, 1) << checked.err;
    const auto seconds = [&](const char* action, const Finished& finished) {
      const double cpu = std::chrono::duration<double>(finished.cpu).count();
      publish_figure(fmt::format("{} {} series: CPU seconds, host", action, series), cpu);
      publish_figure(fmt::format("{} {} series: seconds, host", action, series),
                     std::chrono::duration<double>(finished.wall).count());
      return cpu;
    };
    return {seconds("add", added), seconds("check", checked)};
  }
};

TEST_F(TrackingCost, AMillionPointsAreAddedAndCheckedInSecondsAndCostGrowsInStep) {
  const auto [add_few, check_few] = cost_of(100);
  const auto [add, check] = cost_of(1000);
  EXPECT_LT(add, 20);
  EXPECT_LT(check, 10);
  EXPECT_LT(add / add_few, 20);
  EXPECT_LT(check / check_few, 20);
}

}  // namespace
}  // namespace perfrig::harness
