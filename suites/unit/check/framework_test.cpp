#include "harness/check/framework/definition.h"
#include "harness/check/perf/lab.h"
#include "harness/results/exit_status.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using enum Result;
using Sum = CheckDefinition<int>;

std::vector<Sum> sums;
constexpr Sum::Need kPositive{"a positive number",
                              [](int n) { skip_unless(n > 0, "not positive"); }};

PERFRIG_CHECK((int given), sums, "two", {kPositive}, "It is 2") {
  require_feature(given != 3, "threes");
  if (given == 4) throw CheckEnded(kSkip, "our control", Check::Cause::kBroken);
  if (given == 5) throw Error("disk full");
  expect(given == 2, "2", std::to_string(given));
  return kPass;
}

Results sum_of(int given) { return sums.at(0).results("subject", sums.at(0).judge(given)); }

TEST(CheckFramework, EachEndingBecomesItsResultAndStatus) {
  using enum Check::Cause;
  const std::vector<std::tuple<Result, std::string, std::optional<Check::Cause>, int>> endings{
      {kSkip, "not positive", {}, 0},
      {kFail, "expected 2, got 1", {}, 1},
      {kPass, "It is 2", {}, 0},
      {kSkip, "this build has no threes", kMissingFeature, 0},
      {kSkip, "our control", kBroken, 77}};
  int given = 0;
  for (const auto& ending : endings) {
    Results beside_a_pass = sum_of(2);
    beside_a_pass += sum_of(given++);
    const Check& check = beside_a_pass.checks.back();
    EXPECT_EQ(std::tuple(check.result, check.detail, check.cause, exit_status(beside_a_pass)),
              ending);
  }
}

TEST(CheckFramework, AnErrorOfPerfrigsIsNoVerdict) {
  EXPECT_EQ(message_of<Error>([] { sum_of(5); }), "disk full");
}

TEST(Symptom, HasNoNoisyNumberAndNoOutput) {
  const auto symptom_of = [](const auto& body) {
    return judgement_of([&] { return body(), kPass; }).symptoms.at(0).name;
  };
  EXPECT_EQ(
      symptom_of([] { expect(false, "1.5 ms on CPUs 0-3,8 for L2.", "0.00 in `a`7' /x` 7f"); }),
      "expected N ms on CPUs N for L2., got 0 in ... N");
  EXPECT_EQ(symptom_of([] { expect(false, "7", "0", "the status is 0"); }), "the status is 0");
  EXPECT_THAT((std::array{how_wrong(0, 5), how_wrong(4, 5), how_wrong(6, 5), how_wrong(-1, 5),
                          how_wrong(1e19, 5)}),
              testing::ElementsAre("0", "too low", "too high", "absurd", "absurd"));
}

TEST(Symptom, AControlThatFailsIsBrokenAndNoFailure) {
  const Judgement ending =
      judgement_of([] { return require_control(false, "it counted 2"), kPass; });
  EXPECT_EQ(std::tuple(ending.result, ending.cause, ending.detail),
            std::tuple(kSkip, Check::Cause::kBroken, "it counted 2"));
}

TEST(Symptom, EachCaseRunsAndHasItsOwnSteps) {
  using conformance::Words;
  const ScratchFolder folder;
  const Subject subject{.program = "/bin/echo"};
  conformance::Lab lab(subject, "name", folder / "lab", std::chrono::seconds(60));
  const auto ending_of = [&](const Words& names) {
    return judgement_of([&] {
      lab.each_case(names, [&](const std::string& name) {
        skip_unless(name != "skip", "cannot");
        lab.perf({name, lab.folder() + "/a b"});
        expect(name == "good", "good", name);
      });
      return kPass;
    });
  };
  lab.write("list", "a\nb c\n");
  const Judgement failure = ending_of({"bad", "good", "skip", "worse"});
  EXPECT_EQ(failure.detail, "bad: expected good, got bad; also fails: worse");
  ASSERT_EQ(failure.symptoms.size(), 2);
  EXPECT_EQ(failure.symptoms[1].cases, Words{"worse"});
  EXPECT_EQ(failure.symptoms[1].reproduce,
            "printf '%s\\n' a 'b c' >list\n\"$PERF\" worse \"$PWD\"'/a b'");
  EXPECT_EQ(ending_of({"good", "skip"}).result, kSkip);
  EXPECT_EQ(ending_of({"good"}).result, kPass);
}

TEST(WorstOf, APartThatWasSkippedKeepsTheWholeFromPassing) {
  EXPECT_EQ(worst_of({{Result::kPass}, {Result::kSkip}}).result, Result::kSkip);
  EXPECT_EQ(worst_of({{Result::kSkip}, {Result::kFail}}).result, Result::kFail);
  EXPECT_EQ(worst_of({}).result, Result::kSkip);
}

TEST(WithRetries, FailsOnlyIfEveryAttemptDoes) {
  RetryLimits limits{.attempts = 4};
  const auto outcome = [&](std::vector<Result> results) {
    std::size_t next = 0;
    return with_retries([&](int) { return results.at(next++); }, limits).result;
  };
  EXPECT_EQ(outcome({kFail, kFail, kFail, kPass}), kPass);
  EXPECT_EQ(outcome({kFail, kSkip, kFail, kFail}), kSkip);
  EXPECT_EQ(outcome({kFail, kFail, kFail, kFail}), kFail);
  limits.deadline = {};
  EXPECT_EQ(outcome({kSkip}), kSkip);
  EXPECT_EQ(outcome({kFail, kPass}), kPass);
  EXPECT_EQ(outcome({kFail, kFail}), kFail);
}

TEST(WithRetries, StretchesEachAttemptThreefold) {
  const auto right_from = [](int least) {
    return with_retries([least](int stretch) -> Judgement {
      expect(stretch >= least, "more", std::to_string(stretch));
      return {kPass, std::to_string(stretch)};
    });
  };
  EXPECT_EQ(right_from(2).detail, "3");
  EXPECT_EQ(right_from(10).detail, "expected more, got 9");
}

TEST(WithRetries, ACrashIsNotTriedAgain) {
  const auto crashes_once = [](int stretch) {
    if (stretch == 1) throw CheckEnded(kFail, "crash", Check::Cause::kNoAnswer);
    return kPass;
  };
  EXPECT_THROW(with_retries(crashes_once), CheckEnded);
}

}  // namespace
}  // namespace perfrig::harness
