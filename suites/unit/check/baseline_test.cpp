#include "harness/check/perf/baseline.h"

#include "harness/check/perf/catalogue.h"
#include "harness/results/exit_status.h"
#include "suites/support/support.h"

namespace perfrig::harness::conformance {
namespace {

using testing::Contains;
using testing::HasSubstr;
using enum Result;

Run held_against(std::vector<Check> now, std::vector<Check> before, bool partial = false) {
  Run run{{.checks = std::move(now)}};
  apply_check_baseline(run, {{.checks = std::move(before)}}, partial);
  return run;
}

TEST(CheckBaseline, OnlyAFailureThatItHasIsKnown) {
  EXPECT_EQ(exit_status(held_against({{"a", "p", kFail}, {"b", "p", kPass}}, {{"a", "p", kFail}})),
            0);
  EXPECT_EQ(exit_status(held_against({{"a", "p", kFail}}, {{"a", "p", kFail}})), 77);
  EXPECT_EQ(exit_status(held_against({{"a", "p", kFail}}, {{"a", "p", kPass}})), 1);
  EXPECT_EQ(exit_status(held_against({{"a", "p", kFail}}, {{"a", "p", kSkip}})), 1);
  EXPECT_EQ(exit_status(held_against({{"a", "p", kPass}, {"b", "p", kFail}}, {{"a", "p", kPass}})),
            1);
}

TEST(CheckBaseline, ACheckThatIsGoneFailsOnce) {
  const harness::Run run =
      held_against({{"a", "p", kPass}}, {{"a", "p", kPass}, {"b", "p", kFail}});
  EXPECT_EQ(exit_status(run), 1);
  EXPECT_EQ(run.checks.back().name, "b");
  EXPECT_EQ(exit_status(held_against({{"a", "p", kPass}}, run.checks)), 0);
}

TEST(CheckBaseline, WhatWasNotAskedForIsNamedButDoesNotFail) {
  for (const auto& [name, partial] : {std::pair{"b", true}, {"hotplug-group", false}}) {
    const harness::Run run =
        held_against({{"a", "p", kPass}}, {{"a", "p", kPass}, {name, "p", kPass}}, partial);
    EXPECT_EQ(exit_status(run), 0);
    EXPECT_THAT(run.notes, Contains(HasSubstr(std::string(": ") + name + ".")));
  }
}

TEST(CheckBaseline, APassThatTheBuildLostFailsAndOneThatTheMachineLostIsInconclusive) {
  const auto status = [](Lacking::Who who) {
    return exit_status(
        held_against({{"a", "p", kPass}, {"b", "p", kSkip, Lacking(who, "TUI").what()}},
                     {{"a", "p", kPass}, {"b", "p", kPass}}));
  };
  EXPECT_EQ(status(Lacking::Who::kBuild), 1);
  EXPECT_EQ(status(Lacking::Who::kMachine), 77);
}

TEST(CheckBaseline, SubjectsAreMatchedByNameThenPositionThenToTheLast) {
  const std::vector<Check> before{{"a", "old", kFail}, {"a", "new", kPass}};
  EXPECT_TRUE(held_against({{"a", "old", kFail}}, before).checks[0].known);
  EXPECT_THAT(held_against({{"a", "old", kFail}}, before).notes,
              Contains(HasSubstr("also has new")));
  const harness::Run both = held_against({{"a", "x", kFail}, {"a", "y", kFail}}, before);
  EXPECT_TRUE(both.checks[0].known);
  EXPECT_FALSE(both.checks[1].known);
  const harness::Run newer = held_against({{"a", "newer", kFail}}, before);
  EXPECT_FALSE(newer.checks[0].known);
  EXPECT_THAT(newer.notes, Contains("newer is held against the baseline's new."));
}

TEST(CheckSubject, IsNamedForItsSeriesSoThatAPatchUpdateKeepsItsBaseline) {
  for (const auto& [output, name] :
       std::map<std::string, std::string>{{"perf version 6.1.187\n", "perf 6.1"},
                                          {"warning\nperf version 6.12.rc3.gabc\n", "perf 6.12"},
                                          {"perf version 5.14.0-427.el9.x86_64", "perf 5.14"},
                                          {"perf version 6.8", "perf 6.8"},
                                          {"perf version \n", "wrapper"},
                                          {"perf version \x1b[2J", "wrapper"}}) {
    Subject subject{.name = "wrapper"};
    read_version(subject, output);
    EXPECT_EQ(subject.name, name);
  }
}

TEST(CheckPatience, AWrongAnswerCountsOnlyIfEveryTryGivesOne) {
  const auto right_from = [](int least) {
    return [least](int stretch) {
      expect(stretch >= least, "more", std::to_string(stretch));
      return Evidence{std::to_string(stretch)};
    };
  };
  EXPECT_EQ(Lab::patiently(right_from(2)).seen, "3");
  EXPECT_EQ(message_of<Mismatch>([&] { Lab::patiently(right_from(10)); }), "expected more, got 9");
}

TEST(CheckPatience, ACrashIsNotTriedAgain) {
  const auto crashes_once = [](int stretch) {
    if (stretch == 1) throw Broke("crash");
    return Evidence{};
  };
  EXPECT_THROW(Lab::patiently(crashes_once), Broke);
}

}  // namespace
}  // namespace perfrig::harness::conformance
