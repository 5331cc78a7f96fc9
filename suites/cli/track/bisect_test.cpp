// `perfrig bisect`, as users run it. Each commit holds the figure that its "benchmark" prints, so
// no test depends on a quiet machine.
#include <algorithm>
#include <filesystem>

#include "harness/compare/probes/strace.h"
#include "suites/support/made_up_repository.h"

namespace perfrig::harness {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<std::string>;

const Words kFigureGate{"compare",           "--before",   "cat {good}/figure", "--after",
                        "cat {this}/figure", "--reported", "--pairs",           "9"};

MadeUpCommit costing(double nanoseconds, std::vector<std::size_t> parents = {}) {
  return {
      {{"figure", fmt::format("date,series,value,unit\n2026-03-04,parse,{},ns\n", nanoseconds)}},
      std::move(parents)};
}

std::vector<MadeUpCommit> line_costing(const std::vector<double>& costs) {
  std::vector<MadeUpCommit> commits(costs.size());
  std::ranges::transform(costs, commits.begin(), [](double cost) { return costing(cost); });
  return commits;
}

Finished bisect_all(const MadeUpRepository& repository, Words options = {},
                    const Words& gate = kFigureGate) {
  options.insert(options.end(), {"--good", "c0", "--bad", "HEAD", "--json", "-"});
  return repository.bisect(options, gate);
}

Bisection bisection_of(const Finished& finished) { return run_of(finished).bisect.value(); }

class Bisect : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_PROGRAM("git"); }
};

TEST_F(Bisect, NamesTheCulpritPastBrokenBuildsAndLeavesTheCheckoutAlone) {
  std::vector<MadeUpCommit> commits = line_costing({100, 100, 100, 100, 100, 100, 110, 110, 110});
  commits[3].files["broken"] = commits[4].files["broken"] = "";
  const MadeUpRepository repository(commits);
  repository.shell(
      "echo mine >>figure; echo new >new; git add new; mkdir -p .git/hooks; "
      "printf '#!/bin/sh\\nexit 1' >.git/hooks/post-checkout; chmod +x .git/hooks/post-checkout");
  const char* state =
      "git status -sb; git for-each-ref; git worktree list; git reflog; ls ../tmp; find .git "
      "-iname '*bisect*'";
  const std::string before = repository.shell(state);

  const Finished finished = bisect_all(repository, {"--build", "test ! -e broken"});
  EXPECT_EQ(finished.status, 0) << finished.err;
  EXPECT_EQ(schema_errors(finished.out), "");
  const Bisection found = bisection_of(finished);
  EXPECT_THAT(found.commits, ElementsAre(repository.id(6)));
  EXPECT_THAT(finished.err, HasSubstr("no-build"));
  EXPECT_THAT(finished.err, HasSubstr("commits left"));
  EXPECT_THAT(finished.err, HasSubstr(fmt::format("confirm {:.12} against {:.12}: bad",
                                                  repository.id(6), repository.id(5))));
  EXPECT_EQ(repository.shell(state), before);

  write_file(repository.folder / "run.json", finished.out);
  const Finished report = run_perfrig({"report", repository.folder / "run.json", "--html", "-"});
  EXPECT_EQ(report.status, 0);
  EXPECT_THAT(report.out, HasSubstr("The first bad commit is " + repository.id(6).substr(0, 12)));
  EXPECT_THAT(report.out, HasSubstr("Change &lt;6&gt;"));
}

TEST_F(Bisect, NamesARangeWhenTheCulpritsParentDoesNotBuild) {
  std::vector<MadeUpCommit> commits = line_costing({100, 100, 100, 150, 150});
  commits[2].files["broken"] = "";
  const MadeUpRepository repository(commits);
  const Finished finished = bisect_all(repository, {"--build", "test ! -e broken"});
  EXPECT_EQ(finished.status, 77);
  EXPECT_THAT(bisection_of(finished).commits, ElementsAre(repository.id(3), repository.id(2)));
}

TEST_F(Bisect, BlamesNoCommitForASlowDrift) {
  const MadeUpRepository repository(line_costing({100, 101.5, 103, 104.5}));
  const Finished finished = bisect_all(repository);
  EXPECT_EQ(finished.status, 77);
  EXPECT_EQ(bisection_of(finished).ending, Bisection::Ending::kUnconfirmed);
}

TEST_F(Bisect, ARangeOfSmallStepsDoesNotHideALargeOneAfterIt) {
  // The threshold is 26%, which c2 passes by a small step.
  const MadeUpRepository repository(line_costing({100, 120, 127, 127, 200}));
  const Finished finished =
      repository.bisect({"--good", "c0", "--bad", "c4", "--markdown", "-"}, kFigureGate);
  EXPECT_EQ(finished.status, 77);
  EXPECT_THAT(finished.out, HasSubstr(repository.id(4).substr(0, 12) + "; it may have"));
  EXPECT_THAT(finished.out, HasSubstr("The search ended at " + repository.id(2).substr(0, 12)));
}

TEST_F(Bisect, ARangeSaysThatThereIsASecondCauseAfterIt) {
  std::vector<MadeUpCommit> commits = line_costing({100, 100, 150, 150, 300});
  commits[1].files["broken"] = "";
  const MadeUpRepository repository(commits);
  const Finished finished = repository.bisect(
      {"--good", "c0", "--bad", "c4", "--build", "test ! -e broken", "--markdown", "-"},
      kFigureGate);
  EXPECT_EQ(finished.status, 77);
  EXPECT_THAT(finished.out, HasSubstr("It is not the only cause"));
}

TEST_F(Bisect, PassesOverASmallStepAndSaysThatThereIsASecondLargeOne) {
  const MadeUpRepository repository(line_costing({100, 103, 150, 150, 200}));
  const Finished finished =
      repository.bisect({"--good", "c0", "--bad", "c4", "--verbose"}, kFigureGate);
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.out, HasSubstr("first bad commit is " + repository.id(2).substr(0, 12)));
  EXPECT_THAT(finished.out, HasSubstr("It is not the only cause"));
  EXPECT_THAT(finished.out, HasSubstr("Noisy changes under 26.0%"));
}

TEST_F(Bisect, AStaleIncrementalBuildBlamesNobody) {
  std::vector<MadeUpCommit> commits = line_costing({100, 100, 100, 150, 150, 150, 150, 150});
  // The build notices only this file, which changes later than the figure.
  for (std::size_t i = 0; i < commits.size(); ++i) commits[i].files["seen"] = i < 5 ? "a" : "b";
  const MadeUpRepository repository(commits);
  Words gate = kFigureGate;
  gate[2] = "cat {good}/built";
  gate[4] = "cat {this}/built";
  const Finished finished = bisect_all(
      repository, {"--build", "cmp seen last || { cp figure built; cp seen last; }"}, gate);
  EXPECT_THAT(finished.err, HasSubstr("recheck"));
  EXPECT_THAT(bisection_of(finished).commits, ElementsAre(repository.id(3)));
}

TEST_F(Bisect, TheGoodEndIsNotBuiltOnTheBadEndsFiles) {
  const MadeUpRepository repository(line_costing({100, 100, 150, 150}));
  Words gate = kFigureGate;
  gate[2] = "cat {good}/built";
  gate[4] = "cat {this}/built";
  const Finished finished =
      bisect_all(repository, {"--build", "test -e built || cp figure built"}, gate);
  EXPECT_THAT(bisection_of(finished).commits, ElementsAre(repository.id(2))) << finished.err;
}

TEST_F(Bisect, FindsACulpritOnAMergedBranch) {
  const MadeUpRepository repository({costing(100), costing(100), costing(100, {0}), costing(150),
                                     costing(150), costing(150, {1, 4})});
  EXPECT_THAT(bisection_of(bisect_all(repository)).commits, ElementsAre(repository.id(3)));
}

TEST_F(Bisect, DoesNotBlameABranchThatOnlyLacksAnEarlierFix) {
  // c1 made it faster, the branch c2 to c4 starts before that, and c6 is the culprit.
  const MadeUpRepository repository({costing(150), costing(100), costing(150, {0}), costing(150),
                                     costing(150), costing(100, {1, 4}), costing(150)});
  const Finished finished =
      repository.bisect({"--good", "c1", "--bad", "c6", "--json", "-"}, kFigureGate);
  EXPECT_THAT(bisection_of(finished).commits, ElementsAre(repository.id(6))) << finished.err;
}

TEST_F(Bisect, DoesNotBlameACostThatAnOldBranchUndidBeforeItWasMerged) {
  // As above, but c2 costs more than its parent, and c3 undoes that.
  const MadeUpRepository repository({costing(150), costing(100), costing(200, {0}), costing(150),
                                     costing(150), costing(100, {1, 4}), costing(150)});
  const Finished finished =
      repository.bisect({"--good", "c1", "--bad", "c6", "--json", "-"}, kFigureGate);
  EXPECT_THAT(bisection_of(finished).commits, ElementsAre(repository.id(6))) << finished.err;
}

TEST_F(Bisect, GoesPastAnUnrelatedHistoryThatWasMergedIn) {
  const MadeUpRepository repository(
      {costing(100), costing(100), costing(150), costing(150), costing(100, {1, 3}), costing(150)});
  repository.shell("git replace --graft c2");
  const Finished finished = bisect_all(repository);
  EXPECT_THAT(bisection_of(finished).commits, ElementsAre(repository.id(5))) << finished.err;
}

TEST_F(Bisect, BisectsNothingUnlessTheEndsAreAsSaid) {
  const MadeUpRepository repository(line_costing({100, 100, 100}));
  const auto expect_refusal = [&](const Words& options, const Words& gate, const char* words) {
    Words all{"--good", "c0", "--bad", "c2", "--markdown", "-"};
    all.insert(all.end(), options.begin(), options.end());
    const Finished finished = repository.bisect(all, gate);
    EXPECT_EQ(finished.status, 77);
    EXPECT_THAT(finished.out, HasSubstr(words));
  };
  expect_refusal({}, kFigureGate, "passes the gate");
  expect_refusal({"--build", "echo no compiler; false"}, kFigureGate, "no compiler");
  expect_refusal({"--build", "sleep 60", "--build-timeout", "0.1"}, kFigureGate, "outlasted");
  Words biased = kFigureGate;
  biased[4] = "sed s/100/200/ {this}/figure";
  expect_refusal({}, biased, "fails the gate too");
}

TEST_F(Bisect, MeasuresLongerWhileTheGateIsUnclear) {
  const MadeUpRepository repository(line_costing({100, 150}));
  Words gate = kFigureGate;
  gate.back() = "3";
  const Finished finished = bisect_all(repository, {}, gate);
  EXPECT_THAT(finished.err, HasSubstr("unclear"));
  EXPECT_THAT(bisection_of(finished).commits, ElementsAre(repository.id(1)));
}

TEST_F(Bisect, GoesOnAfterAnInterruptOrAKillWithoutBuildingAgain) {
  for (const std::string signal : {"TERM", "KILL"}) {
    const MadeUpRepository repository(line_costing({100, 100, 150, 150}));
    // The build's parent is this test's perfrig.
    const Words options{
        "--build",
        fmt::format(
            "git describe --tags >>{0}; [ $(wc -l <{0}) != 4 ] || {{ kill -{1} $PPID; sleep 9; }}",
            repository.folder / "builds", signal)};
    const Finished stopped = bisect_all(repository, options);
    EXPECT_GT(stopped.status, 128);
    if (signal == "TERM") {
      EXPECT_EQ(bisection_of(stopped).commits.size(), 3);
      EXPECT_EQ(repository.shell("git worktree list | wc -l"), "1");
    }
    // A damaged entry says nothing.
    repository.shell("for run in .git/perfrig-bisect-*/trials/*.json; do : >${run%json}txt; done");
    const Finished resumed = bisect_all(repository, options);
    EXPECT_THAT(resumed.err, HasSubstr("Going on"));
    EXPECT_THAT(bisection_of(resumed).commits, ElementsAre(repository.id(2)));
    // Once for its end, and once against the culprit.
    EXPECT_EQ(repository.shell("grep -c c3 ../builds"), "2");
    EXPECT_EQ(repository.shell("git worktree list | wc -l; ls ../tmp; find .git -name 'perfrig*'"),
              "1");
  }
}

TEST_F(Bisect, TakesTheRangeOfAnAlert) {
  const MadeUpRepository repository(line_costing({100, 100, 100, 150, 150}));
  std::string nights = "date,series,value,commit\n";
  const Words ends{repository.id(1).substr(0, 9), repository.id(4).substr(0, 9)};
  for (int night = 1; night <= 28; ++night) {
    nights += fmt::format("2026-02-{:02},parse,{},{}\n", night,
                          (night > 18 ? 150 : 100) + night % 3, ends[night > 18 ? 1 : 0]);
  }
  write_file(repository.folder / "nights.csv", nights);
  const Finished checked{
      .out = repository.shell(
          "cd ..; $PERFRIG track add nights.csv >&2; $PERFRIG track check --json - || true")};
  const std::string alert = run_of(checked).changes.at(0).alert;
  const Bisection found =
      bisection_of(repository.bisect({"--alert", alert, "--json", "-"}, kFigureGate));
  EXPECT_EQ(found.good, repository.id(1));
  EXPECT_THAT(found.commits, ElementsAre(repository.id(3)));
  EXPECT_THAT(repository.bisect({"--alert", "other"}, kFigureGate).err,
              HasSubstr("no regression named 'other'"));
}

TEST_F(Bisect, TakesTheWiderRangeOfAnAlertWhoseDateIsInDoubt) {
  const MadeUpRepository repository(line_costing({100, 100, 100, 150, 150}));
  const Words ids{repository.id(1), repository.id(2), repository.id(4)};
  const std::vector<int> levels{100, 103, 106};
  std::string nights = "date,series,value,commit\n";
  for (int night = 0; night < 56; ++night) {
    // Night 40 lies half way between the levels.
    const std::size_t part = night < 40 ? 0 : night == 40 ? 1 : 2;
    nights += fmt::format("2026-{:02}-{:02},parse,{},{}\n", 1 + night / 28, 1 + night % 28,
                          levels[part] + (night * 2 + 2) % 5, ids[part]);
  }
  write_file(repository.folder / "nights.csv", nights);
  repository.shell("cd ..; $PERFRIG track add nights.csv");
  const Bisection found =
      bisection_of(repository.bisect({"--alert", "parse", "--json", "-"}, kFigureGate));
  EXPECT_EQ(found.good, repository.id(1));
  EXPECT_EQ(found.bad, repository.id(4));
}

TEST_F(Bisect, FindsOneMoreSystemCall) {
  if (const auto why = why_no_strace()) GTEST_SKIP() << *why;
  const MadeUpRepository repository({{{{"run", "echo"}}}, {{{"run", "echo; echo"}}}});
  const Finished finished = bisect_all(repository, {},
                                       {"compare", "--before", "sh {good}/run", "--after",
                                        "sh {this}/run", "--gate", "syscalls", "--pairs", "1"});
  EXPECT_THAT(bisection_of(finished).commits, ElementsAre(repository.id(1)));
}

TEST_F(Bisect, ACheckThatFailsInAnotherWayForAWhileIsNotTheCulprit) {
  std::vector<MadeUpCommit> commits;
  for (const char* answer : {"right", "right", "garbled", "garbled", "right", "wrong"}) {
    commits.push_back({{{"perf", fmt::format("#!/bin/sh\necho {}\n", answer)}}});
  }
  const MadeUpRepository repository(commits);
  write_file(repository.folder / "checks/answer.sh",
             "#!/bin/sh\nsaid=$(\"$PERF\" stat)\n"
             "[ $said = right ] || { echo \"symptom: $said\"; exit 1; }\n");
  repository.shell("chmod +x ../checks/answer.sh");
  const Finished finished = bisect_all(
      repository, {}, {"check", "--perf", "{this}/perf", "--checks", "checks", "--only", "answer"});
  EXPECT_THAT(finished.err, HasSubstr("unclear"));
  EXPECT_THAT(bisection_of(finished).commits, ElementsAre(repository.id(5))) << finished.err;
  EXPECT_EQ(repository.shell("ls ../tmp"), "");
}

TEST_F(Bisect, RefusesASlipBeforeItBuilds) {
  const MadeUpRepository repository(line_costing({100, 150}));
  const auto complaint = [&](Words options, const Words& gate) {
    options.insert(options.end(), {"--build", "touch " + repository.folder / "built"});
    const Finished finished = repository.bisect(options, gate);
    EXPECT_EQ(finished.status, 2);
    return finished.err;
  };
  const Words ends{"--good", "c0", "--bad", "c1"};
  EXPECT_THAT(complaint({}, kFigureGate), HasSubstr("--good REV --bad REV"));
  EXPECT_THAT(complaint({"--good", "c1", "--bad", "c0"}, kFigureGate), HasSubstr("swap them"));
  EXPECT_THAT(complaint({"--good", "c1", "--bad", "HEAD"}, kFigureGate), HasSubstr("same commit"));
  EXPECT_THAT(complaint({"--good", "v9", "--bad", "c1"}, kFigureGate), HasSubstr("is no commit"));
  EXPECT_THAT(complaint(ends, {"make", "test"}), HasSubstr("check or compare"));
  EXPECT_THAT(complaint(ends, {"check", "--perf", "perf"}), HasSubstr("no {this}"));
  EXPECT_THAT(complaint(ends, {"check", "--pref", "{this}"}), HasSubstr("--pref"));
  EXPECT_THAT(complaint(ends, {"check", "--perf", "{this}", "--html", "a"}),
              HasSubstr("before --"));
  EXPECT_FALSE(std::filesystem::exists(repository.folder / "built"));
  EXPECT_THAT(complaint(ends, {"compare", "--before", "{good}/x", "--after", "{this}/x"}),
              HasSubstr("the gate cannot run"));
}

}  // namespace
}  // namespace perfrig::harness
