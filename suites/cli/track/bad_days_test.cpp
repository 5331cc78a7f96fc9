#include <algorithm>
#include <filesystem>

#include "suites/support/track_fixture.h"

namespace perfrig::harness {
namespace {

using ::testing::HasSubstr;

class TrackBadDays : public Track {
 protected:
  void SetUp() override {
    add_nights(csv_nights("kept", {1, 2, 3}));
    stored = track({"export"}).out;
  }

  void write_large(const std::string& file, int series) const {
    std::string rows;
    for (int i = 0; i < series; ++i)
      rows += csv_nights(file + std::to_string(i), std::vector<double>(1000, 5));
    write_nights(file, rows);
  }

  std::ptrdiff_t points() const { return std::ranges::count(track({"export"}).out, '\n') - 1; }

  // Sends the signal once the transaction has begun to write; the status is the program's.
  Finished signal_while_adding(const std::string& signal) const {
    return shell(R"(set -m; "$0" track add large & 
      while [ ! -e perfrig-history.db-journal ] && kill -0 $! 2>/dev/null; do :; done
      kill -)" + signal +
                 " $!; wait $!");
  }

  std::string stored;
};

TEST_F(TrackBadDays, OneBadFileAddsNothingOfAny) {
  write_nights("good.csv", csv_nights("more", {1}));
  write_nights("bad.csv", "2026-01-01,x,oops\n");
  EXPECT_EQ(track({"add", "good.csv", "bad.csv"}).status, 2);
  EXPECT_EQ(track({"export"}).out, stored);
}

TEST_F(TrackBadDays, AKillOrCtrlCMidwayLeavesAllOrNothing) {
  write_large("large", 40);
  for (const char* signal : {"INT", "KILL"}) {
    const int status = signal_while_adding(signal).status;
    // On a busy machine the signal may come after the commit.
    EXPECT_THAT(status, ::testing::AnyOf(0, 130, 137));
    EXPECT_THAT(points(), ::testing::AnyOf(3, 40'003));
    EXPECT_THAT(track({"export"}).out, ::testing::StartsWith(stored));
  }
  EXPECT_EQ(track({"add", "large"}).status, 0);
  EXPECT_EQ(points(), 40'003);
}

TEST_F(TrackBadDays, AFileThatCannotGrowLosesNothing) {
  write_large("large", 20);
  const Finished full =
      shell(R"(trap '' XFSZ; ulimit -f 200; GCOV_PREFIX=/dev/null "$0" track add large)");
  EXPECT_EQ(full.status, 3);
  EXPECT_THAT(full.err, HasSubstr("the history is as it was"));
  EXPECT_EQ(track({"export"}).out, stored);
}

TEST_F(TrackBadDays, WritersAtOnceAllSucceedEvenOnANewHistory) {
  for (const char* file : {"a", "b", "c"}) write_large(file, 5);
  std::filesystem::remove(folder / "perfrig-history.db");
  EXPECT_EQ(
      shell(
          R"("$0" track add a & a=$!; "$0" track add b & b=$!; "$0" track add c && wait $a && wait $b)")
          .status,
      0);
  EXPECT_EQ(points(), 15'000);
}

TEST_F(TrackBadDays, AFullDiskAndAClosedPipeFailAnExport) {
  EXPECT_EQ(track({"export", "--csv", "/dev/full"}).status, 3);
  add_nights(csv_nights(std::string(300, 'a'), std::vector<double>(1000, 5)));
  EXPECT_EQ(shell(R"(set -o pipefail; "$0" track export | true)").status, 141);
}

TEST_F(TrackBadDays, ANewerForeignOrDamagedDatabaseIsRefusedAndLeftAlone) {
  const std::string good = content("perfrig-history.db");
  // SQLite keeps the user version in bytes 60 to 63, and the application's id in 68 to 71.
  for (const auto& [bytes, cause] : std::map<std::string, std::string>{
           {std::string(good).replace(63, 1, "\4"), "upgrade perfrig"},
           {std::string(good).replace(71, 1, "\2"), "another program"},
           {good.substr(0, good.size() / 2), "damaged"}}) {
    write_file(folder / "perfrig-history.db", bytes);
    for (const Finished& refused : {track({"check"}), track({"add", "nights.csv"})}) {
      EXPECT_EQ(refused.status, 2);
      EXPECT_THAT(refused.err, HasSubstr(cause));
    }
    EXPECT_TRUE(content("perfrig-history.db") == bytes);
  }
}

TEST_F(TrackBadDays, InputPastALimitOrFromANewerVersionIsRefused) {
  write_file(folder / "huge.csv", "");
  std::filesystem::resize_file(folder / "huge.csv", 400 * kMebibyte);
  write_file(folder / "deep.json", std::string(100'000, '['));
  write_file(folder / "new.json", R"({"format": "perfrig-run", "version": 2})");
  EXPECT_THAT(track({"add", "huge.csv"}).err, HasSubstr("limit of 384 MiB"));
  for (const std::string quote : {"", "\""}) {
    write_nights("cell.csv", "2026-01-01,a," + quote + std::string(2'000'000, '1').append(quote));
    EXPECT_THAT(track({"add", "cell.csv"}).err, HasSubstr("line 2: the value '111"));
  }
  EXPECT_THAT(track({"add", "deep.json"}).err, HasSubstr("nested deeper"));
  EXPECT_THAT(track({"add", "new.json"}).err, HasSubstr("upgrade perfrig"));
}

}  // namespace
}  // namespace perfrig::harness
