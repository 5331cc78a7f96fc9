// Filling and correcting a history, through the program.
#include "perfrig/support/text.h"
#include "suites/support/skips.h"
#include "suites/support/track_fixture.h"

namespace perfrig::harness {
namespace {

using ::testing::HasSubstr;
using TrackUpkeep = Track;

const std::vector<double> kRisesOnNight6{9, 9, 9, 9, 9, 9, 12};

TEST_F(TrackUpkeep, RemoveSaysWhatItWouldDropAndDropsItOnlyWhenTold) {
  add_nights(csv_nights("calls", kRisesOnNight6) + csv_nights("other", kRisesOnNight6));
  const std::string before = content("perfrig-history.db");
  const Finished listed = track({"remove", "--date", night_date(6)});
  EXPECT_THAT(listed.out, ::testing::AllOf(HasSubstr("would drop 2 points"),
                                           HasSubstr("calls: 1 point of 2026-01-07; 6 left")));
  for (const char* wrong : {"--yes", "--yes --commit '' calls", "--yes cals",
                            "--yes --date 2020-01-01", "--yes --before soon"}) {
    EXPECT_EQ(shell(std::string("\"$0\" track remove ") + wrong).status, 2) << wrong;
  }
  EXPECT_TRUE(content("perfrig-history.db") == before);
  EXPECT_EQ(track({"remove", "calls", "--date", night_date(6), "--yes"}).status, 0);
  EXPECT_EQ(track({"check"}).status, 1);
  EXPECT_THAT(track({"remove", "other", "--yes"}).out, HasSubstr("the whole series"));
  EXPECT_EQ(track({"check"}).status, 0);
  EXPECT_THAT(track({"remove", "--before", night_date(2), "--yes"}).out,
              HasSubstr("Dropped 2 points"));
}

TEST_F(TrackUpkeep, RemoveDropsANightThatHasOnlyGaps) {
  add_nights(csv_nights("calls", {9, 9, 9, 9, 9, 9}));
  const std::string clean = track({"export"}).out;
  add_nights(night_date(6) + ",calls,,\n");
  ASSERT_NE(track({"check"}).status, 0);
  EXPECT_THAT(track({"remove", "--date", night_date(6)}).out, HasSubstr("would drop 1 gap of"));
  EXPECT_EQ(track({"remove", "--date", night_date(6), "--yes"}).status, 0);
  EXPECT_EQ(track({"export"}).out, clean);
  EXPECT_EQ(track({"check"}).status, 0);
  EXPECT_EQ(track({"remove", "--date", night_date(6), "--yes"}).status, 2);
}

TEST_F(TrackUpkeep, RenameKeepsAcceptancesAndTheRestOfTheirFile) {
  add_nights(csv_nights("calls", kRisesOnNight6));
  const std::string top =
      "# ours\r\nowner;date;series;size;reason\r\nbo;2026-01-01;other; by 1;as it was\r\n";
  write_file(folder / "perfrig-accepted.csv", top + "al;2026-01-07;calls;by 3;\"a; b\"\r\n");
  ASSERT_EQ(track({"check"}).status, 0);
  EXPECT_EQ(track({"rename", "calls", "x", "--accepted", "mistyped.csv"}).status, 2);
  EXPECT_THAT(track({"rename", "calls", "=ioctls; all"}).out, HasSubstr("1 acceptance"));
  EXPECT_EQ(content("perfrig-accepted.csv"),
            top + "al;2026-01-07;\"'=ioctls; all\";by 3;\"a; b\"\r\n");
  EXPECT_EQ(track({"check"}).status, 0);
  EXPECT_EQ(track({"check", "--accepted", "none.csv"}).status, 1);
}

TEST_F(TrackUpkeep, ANoteThatHoldsForSeveralFilesIsPrintedOnce) {
  for (const char* file : {"a.csv", "b.csv"})
    write_file(folder / file, "series,value,owner\ntime,1,al\n");
  const Finished added = track({"add", "--date", "now", "a.csv", "b.csv"});
  EXPECT_THAT(added.out, HasSubstr("a.csv and 1 other file: columns that are not tracked"));
  EXPECT_EQ(added.out.find("owner"), added.out.rfind("owner"));
}

TEST_F(TrackUpkeep, WhatStatWritesInEitherFormIsAdded) {
  const Finished done = shell(R"(set -e
    for form in '-x;' -j; do
      "$0" stat "$form" -o out -r 2 -e page-faults:u true || exit 77
      "$0" track add --date 2026-03-04 --prefix "$form " out >&2
    done
    "$0" track export)");
  if (done.status == 77) return skip_or_fail(done.err);
  EXPECT_THAT(done.out,
              ::testing::ContainsRegex("-j page-faults:u,[1-9].*\n.*-x; page-faults:u\",[1-9]"))
      << done.err;
}

// The text of the template's step of that name.
std::string template_step(const std::string& name) {
  const std::string text = read_file(source_path("ci/templates/track-project.yml"), kMebibyte);
  const std::string_view rest =
      std::string_view(text).substr(text.find("run: |\n", text.find("name: " + name)) + 7);
  std::string script;
  for (const std::string_view line : split(rest, '\n')) {
    if (!line.starts_with("          ")) break;
    script.append(line) += '\n';
  }
  return script;
}

TEST_F(TrackUpkeep, TheTemplateKeepsAHistoryOnABranchAndFailsForARegression) {
  SKIP_WITHOUT_PROGRAM("git");
  write_file(folder / "night", template_step("Fetch the history") + template_step("Add tonight") +
                                   template_step("Check"));
  const Finished done = shell(R"(
    export PATH=$PWD/bin:$PATH GIT_CONFIG_GLOBAL=/dev/null
    mkdir bin && ln -s "$0" bin/perfrig && git init -q --bare origin
    night=0
    for calls in 9 9 12; do
      night=$((night + 1))
      git clone -q origin $night 2>/dev/null && mkdir -p $night/temp/results
      printf 'series,value,exact\ncalls,%s,yes\n' $calls >$night/temp/results/a.csv
      (cd $night && RUNNER_TEMP=$PWD/temp GITHUB_SHA=c0ffee$night GITHUB_STEP_SUMMARY=summary bash -e ../night >&2)
      echo -n "$? "
    done
    git -C origin show perfrig-history:history.csv | grep -c ,calls,)");
  EXPECT_EQ(done.out, "0 0 1 3\n") << done.err;
}

}  // namespace
}  // namespace perfrig::harness
