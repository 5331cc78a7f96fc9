#include "harness/check/perf/baseline.h"

#include "harness/check/perf/catalogue.h"
#include "harness/results/exit_status.h"
#include "harness/results/run_file.h"
#include "suites/support/support.h"

namespace perfrig::harness::conformance {
namespace {

using testing::Contains;
using testing::HasSubstr;
using enum Result;

Results held_against(std::vector<Check> now, std::vector<Check> before, bool partial = false) {
  Words subjects;
  for (const Check& check : now) {
    if (subjects.empty() || subjects.back() != check.subject) subjects.push_back(check.subject);
  }
  return conformance::held_against({.checks = std::move(now)}, subjects,
                                   {std::move(before), partial});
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
  const Results run = held_against({{"a", "p", kPass}}, {{"a", "p", kPass}, {"b", "p", kFail}});
  EXPECT_EQ(exit_status(run), 1);
  EXPECT_EQ(run.checks.back().name, "b");
  EXPECT_EQ(exit_status(held_against({{"a", "p", kPass}}, run.checks)), 0);
}

TEST(CheckBaseline, ACheckThatTheReleaseFoundGoneDoesNotFailAgain) {
  const harness::Run released = parse_run(
      R"({"format": "perfrig-run", "version": 1, "context": {"date": "2026-01-01"}, "checks": [
          {"name": "b", "subject": "p", "result": "fail",
           "detail": "the baseline has this check, but it no longer runs"}]})",
      "released.json");
  EXPECT_EQ(exit_status(held_against({{"a", "p", kPass}}, released.checks)), 0);
}

TEST(CheckBaseline, WhatWasNotAskedForOrNotReachedIsNamedButDoesNotFail) {
  for (const auto& [name, partial] :
       {std::pair{"b", true}, {"hotplug-group", false}, {"cpu-list", false}}) {
    const Results run =
        held_against({{"a", "p", kPass}}, {{"a", "p", kPass}, {name, "p", kPass}}, partial);
    EXPECT_EQ(exit_status(run), 0);
    EXPECT_THAT(run.notes, Contains(HasSubstr(std::string(": ") + name + ".")));
  }
}

TEST(CheckBaseline, APassThatTheBuildLostFailsAndOneThatTheMachineLostIsInconclusive) {
  const auto status = [](std::optional<Check::Cause> cause) {
    return exit_status(
        held_against({{"a", "p", kPass}, {.name = "b", .subject = "p", .cause = cause}},
                     {{"a", "p", kPass}, {"b", "p", kPass}}));
  };
  EXPECT_EQ(status(Check::Cause::kMissingFeature), 1);
  EXPECT_EQ(status({}), 77);
  EXPECT_EQ(status(Check::Cause::kBroken), 77);
}

TEST(CheckBaseline, SubjectsAreMatchedByNameThenPositionThenToTheLast) {
  const std::vector<Check> before{{"a", "old", kFail}, {"a", "new", kPass}};
  EXPECT_TRUE(held_against({{"a", "old", kFail}}, before).checks[0].known);
  EXPECT_THAT(held_against({{"a", "old", kFail}}, before).notes,
              Contains(HasSubstr("also has new")));
  const Results both = held_against({{"a", "x", kFail}, {"a", "y", kFail}}, before);
  EXPECT_TRUE(both.checks[0].known);
  EXPECT_FALSE(both.checks[1].known);
  const Results newer = held_against({{"a", "newer", kFail}}, before);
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

}  // namespace
}  // namespace perfrig::harness::conformance
