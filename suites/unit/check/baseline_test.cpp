#include "harness/check/perf/gate.h"
#include "harness/results/exit_status.h"
#include "harness/results/run_file.h"
#include "suites/support/support.h"

namespace perfrig::harness::conformance {
namespace {

using testing::Contains;
using testing::HasSubstr;
using enum Result;

using Rows = std::vector<Check>;

// A check that is run again gives the next of its subject's rows in `again`, or else its first.
Results gate_rows(const Rows& rows, CheckRequest request, Rows again = {}) {
  for (const Check& row : rows) {
    if (request.subjects.empty() || request.subjects.back().name != row.subject) {
      request.subjects.push_back({.name = row.subject, .version = "6.12.3"});
    }
    request.checks.push_back({.name = row.name});
  }
  return gated({.checks = rows}, request, [&](const Subject& subject, const PerfCheck& check) {
    const auto wanted = [&](const Check& row) {
      return row.subject == subject.name && row.name == check.name;
    };
    const auto next = std::ranges::find_if(again, wanted);
    if (next == again.end()) return *std::ranges::find_if(rows, wanted);
    Check row = *next;
    again.erase(next);
    return row;
  });
}

Results held_against(const Rows& now, Rows before, bool partial = false) {
  return gate_rows(now, {.baseline = CheckBaseline{std::move(before), partial}});
}

Check failing(const char* subject, std::vector<Symptom> symptoms, const char* case_set = "") {
  for (Symptom& symptom : symptoms) symptom.reproduce = symptom.detail = symptom.name;
  return {.name = "a",
          .subject = subject,
          .result = kFail,
          .symptoms = std::move(symptoms),
          .case_set = case_set};
}

// Beside a check that both pass.
Results patch_gate(const Check& before, const Check& after, Rows again = {}) {
  return gate_rows({before, {"z", "old", kPass}, after, {"z", "new", kPass}},
                   {.first_is_before = true}, std::move(again));
}

Results listed_as(const std::string& entries, const Check& check) {
  return gate_rows(
      {check, {"z", check.subject, kPass}},
      {.known = parse_known_list("check,versions,symptom,cases,reason,link\n" + entries, "list")});
}

TEST(CheckSymptoms, AnotherSymptomOrAnotherCaseIsNew) {
  const Check before = failing("old", {{"zero", {"-A"}}, {"zero", {"-I"}}, {"late"}});
  const auto after = [&](std::vector<Symptom> symptoms) {
    return patch_gate(before, failing("new", std::move(symptoms)));
  };
  EXPECT_EQ(exit_status(after({{"zero", {"-I", "-A"}}, {"late"}})), 0);
  EXPECT_EQ(exit_status(after({{"zero", {"-I"}}})), 0);
  const Results other = after({{"late"}, {"double", {"-A"}}});
  EXPECT_EQ(exit_status(other), 1);
  EXPECT_EQ(other.checks[2].detail, "fails in a new way: double");
  EXPECT_EQ(other.checks[2].reproduce, "double");
  const Results more = after({{"zero", {"-A", "-r"}}});
  EXPECT_EQ(exit_status(more), 1);
  EXPECT_EQ(more.checks[2].detail, "fails in more cases (-r): zero");
}

TEST(CheckSymptoms, OtherSetsOfCasesMatchBySymptomWithANote) {
  const Check before = failing("old", {{"zero", {"1"}}}, "one set");
  const Results run = patch_gate(before, failing("new", {{"zero", {"2"}}}, "another"));
  EXPECT_EQ(exit_status(run), 0);
  EXPECT_THAT(run.notes, Contains(HasSubstr("however many fail: a.")));
  EXPECT_EQ(exit_status(patch_gate(before, failing("new", {{"late", {"1"}}}, "another"))), 1);
}

TEST(CheckSymptoms, ABaselineWithoutThemMatchesByNameWithANote) {
  const Results run = held_against({failing("p", {{"zero"}})}, {{"a", "p", kFail}});
  EXPECT_TRUE(run.checks[0].known);
  EXPECT_THAT(run.notes, Contains(HasSubstr("match by name, however they fail now: a.")));
  EXPECT_FALSE(
      held_against({failing("p", {{"zero"}})}, {failing("p", {{"late"}})}).checks[0].known);
}

TEST(PatchGate, OnlyWhatAfterDoesWorseGivesOne) {
  using enum Check::Cause;
  const auto rows = [](const char* subject) {
    return Rows{{"a", subject, kPass},
                failing(subject, {{"zero"}}),
                {"a", subject, kSkip},
                {.name = "a", .subject = subject, .cause = kMissingFeature},
                {.name = "a", .subject = subject, .cause = kBroken}};
  };
  const std::vector<std::vector<int>> statuses{
      {0, 1, 77, 1, 77}, {0, 0, 0, 0, 77}, {0, 77, 0, 0, 77}, {0, 77, 0, 0, 77}, {0, 77, 0, 0, 77}};
  for (std::size_t i = 0; i < statuses.size(); ++i) {
    for (std::size_t j = 0; j < statuses.size(); ++j) {
      const harness::Run run{patch_gate(rows("old")[i], rows("new")[j])};
      EXPECT_EQ(exit_status(parse_run(to_json(run), "run")), statuses[i][j]) << i << " to " << j;
    }
  }
}

TEST(PatchGate, AFailureMustRecurAndBeforeMustNeverShowIt) {
  const Check old_pass{"a", "old", kPass};
  const Check new_pass{"a", "new", kPass};
  const Check new_failure = failing("new", {{"zero"}});
  const Results once = patch_gate(old_pass, new_failure, {new_pass, new_pass});
  EXPECT_EQ(exit_status(once), 0);
  EXPECT_EQ(once.checks[2].result, kWarn);
  EXPECT_EQ(exit_status(patch_gate(old_pass, new_failure, {new_pass})), 1);
  EXPECT_EQ(exit_status(patch_gate(old_pass, new_failure, {old_pass, failing("old", {{"zero"}})})),
            0);
}

TEST(PatchGate, ASecondCrashCountsAndOneBesideAKnownFailureIsNamed) {
  const Check new_pass{"a", "new", kPass};
  const Check crash = failing("new", {{kCrash}});
  EXPECT_EQ(exit_status(patch_gate({"a", "old", kPass}, crash, {new_pass, crash, new_pass})), 1);
  const Check known = failing("new", {{"zero"}});
  const Results once = patch_gate(failing("old", {{"zero"}}), crash, {known, known});
  EXPECT_EQ(exit_status(once), 0);
  EXPECT_THAT(once.notes, Contains(HasSubstr("seemed worse: fails in a new way: a crash")));
}

TEST(CheckBaseline, ACheckThatItLacksIsHeldAgainstUpstreamsList) {
  const auto run = [](const char* symptom) {
    Check newer = failing("p", {{symptom}});
    newer.name = "json-escapes";
    return held_against({{"a", "p", kPass}, newer}, {{"a", "p", kPass}});
  };
  const Results upstreams = run("expected valid JSON, got ...");
  EXPECT_EQ(exit_status(upstreams), 0);
  EXPECT_THAT(upstreams.notes, Contains(HasSubstr("if they are new: json-escapes.")));
  EXPECT_EQ(exit_status(run("a crash")), 1);
}

TEST(KnownList, OnlyAStarIsSpecialAndACommentMayHaveCommas) {
  const Check check = failing("p", {{"1% [.] main"}});
  EXPECT_EQ(exit_status(listed_as("# a, b, c, d, e, f, g, h\na,,*[.] main", check)), 0);
  EXPECT_EQ(exit_status(listed_as("a,,?% *", check)), 1);
}

TEST(KnownList, IsReadAsPeopleTypeIt) {
  EXPECT_EQ(to_csv(parse_known_list("check,versions,symptom\n# See a, \"b\" and c,\"d\n"
                                    "a,V6.1 \u2013 v7.3 6.12,x\n",
                                    "list")),
            "check,versions,symptom,cases,reason,link\na,6.1-7.3 6.12,x,,,\n");
  EXPECT_THAT(message_of<InputError>(
                  [] { parse_known_list("check,versions,symptom,Case\na,*,x,1\n", "list"); }),
              HasSubstr("must be called 'cases'"));
}

TEST(KnownList, AnUpdateKeepsARangeOfVersions) {
  const std::string text = "check,versions,symptom,cases,reason,link\na,6.1-7.3,x,,,\na,*,y,,,\n";
  EXPECT_EQ(to_csv(updated_list(parse_known_list(text, "list"), {{.name = "p", .version = "7.3.8"}},
                                {{"a", "p", kPass}})),
            text);
}

TEST(KnownList, SomeGeneratedCasesDoNotShowThatAFailureIsGone) {
  const Check passed{.name = "a", .subject = "p", .result = kPass, .case_set = "few"};
  const KnownList list = parse_known_list("check,versions,symptom\na,*,zero", "list");
  EXPECT_THAT(gate_rows({passed}, {.known = list}).notes, Contains(HasSubstr("no longer fails")));
  EXPECT_THAT(gate_rows({passed}, {.known = list, .some_cases = true}).notes, testing::IsEmpty());
}

TEST(KnownList, AnEntryHoldsForItsCheckVersionsSymptomAndNumberOfCases) {
  const Check check = failing("p", {{"count: too low", {"-A", "-I"}}});
  for (const auto& [entry, status] : std::map<std::string, int>{{"a,6.12,count: too low", 0},
                                                                {"A,\"6.1, 6.12.3\",Count:  *", 0},
                                                                {"a,6.2-7.3,count: too low,2.0", 0},
                                                                {"a,*,", 0},
                                                                {"a,6.12,count: too low,1", 1},
                                                                {"a,6.12,count: 0", 1},
                                                                {"a,6.1 6.12.30 6.13-7.3,", 1},
                                                                {"#a,6.12,", 1},
                                                                {"z,6.12,", 1}}) {
    EXPECT_EQ(exit_status(listed_as(entry, check)), status) << entry;
  }
  EXPECT_EQ(exit_status(listed_as("a,,zero", failing("p", {{"zero"}, {"late"}}))), 1);
}

TEST(KnownList, ItsNumberOfGeneratedCasesHoldsForTheDefaultSetAlone) {
  Check check = failing("p", {{"zero", {"1", "2"}}});
  check.on = Place::kSim;
  const KnownList list = parse_known_list("check,versions,symptom,cases\na,*,zero,1", "list");
  EXPECT_FALSE(gate_rows({check}, {.known = list}).checks[0].known);
  const Results further = gate_rows({check}, {.known = list, .further_cases = true});
  EXPECT_TRUE(further.checks[0].known);
  EXPECT_THAT(further.notes, Contains(HasSubstr("however many")));
}

TEST(KnownList, ANoteSaysThatItMayLackWhatFurtherCasesShow) {
  Check check = failing("p", {{"zero", {"1", "2"}}});
  check.on = Place::kSim;
  const auto notes = [&](const std::string& symptom, bool further) {
    const KnownList list = parse_known_list("check,versions,symptom\na,*," + symptom, "list");
    return gate_rows({check}, {.known = list, .further_cases = further}).notes;
  };
  const auto says_so = Contains(HasSubstr("only the cases of --generate"));
  EXPECT_THAT(notes("late", true), says_so);
  EXPECT_THAT(notes("late", false), ::testing::Not(says_so));
  EXPECT_THAT(notes("zero", true), ::testing::Not(says_so));
}

TEST(KnownList, WhatNoLongerFailsOrHidesAnythingIsNamed) {
  EXPECT_THAT(
      listed_as("z,6.12,zero\nz,6.1,late\na,,late\na,,\ntypo,,x", failing("p", {{"zero"}})).notes,
      testing::ElementsAre("Listed as known, but no check has the name: 'typo'.",
                           "Listed as known, but p no longer fails so: z, a (late).",
                           HasSubstr("known however they fail: a.")));
}

TEST(KnownList, AVersionThatItDoesNotCoverIsNamed) {
  const Check check = failing("p", {{"zero"}});
  EXPECT_THAT(listed_as("a,6.1 7.3,zero", check).notes,
              testing::ElementsAre(HasSubstr("has none for p; --write-known")));
  EXPECT_THAT(listed_as("a,6.12,zero", check).notes, testing::IsEmpty());
  EXPECT_THAT(listed_as("a,6.1,zero", {"a", "p", kPass}).notes, testing::IsEmpty());
}

TEST(KnownList, ABadEntryIsRefusedByItsLine) {
  for (const char* entry :
       {"a,\"6,12\",x", "a,7.3-6.1,x", "a,latest,x", ",6.1,x", "a,6.1,x,many"}) {
    EXPECT_THAT(message_of<InputError>([&] { listed_as(entry, {}); }), HasSubstr("list, line 2: "));
  }
}

TEST(KnownList, IsReadAsASpreadsheetSavesIt) {
  EXPECT_EQ(to_csv(parse_known_list("\xEF\xBB\xBFOur list;;\r\n\r\nSymptom;Check;Owner;Versions\r\n"
                                    "0, not 7 ; Exit-Status;me;6.1, 7.3\r\n;;;\r\n",
                                    "list")),
            "check,versions,symptom,cases,reason,link\nexit-status,6.1 7.3,\"0, not 7\",,,\n");
}

TEST(KnownList, AnUpdateKeepsReasonsAndWhatTheRunDidNotSee) {
  const std::string head = "check,versions,symptom,cases,reason,link\n";
  const KnownList old = parse_known_list(
      head + "a,6.1 6.12,zero,1,why,url\na,6.1,late,,slow,\nb,6.12,x,,,\nz,6.12,x,,,\n", "list");
  const Rows rows{failing("p", {{"zero", {"-A"}}, {"zero", {"-I"}}, {"late"}, {"odd"}}),
                  {"z", "p", kPass}};
  EXPECT_EQ(to_csv(updated_list(old, {{.name = "p", .version = "6.12.rc1"}}, rows)),
            head +
                "a,6.1,zero,1,why,url\na,6.1 6.12,late,,slow,\na,6.12,zero,2,why,url\n"
                "a,6.12,odd,,,\nb,6.12,x,,,\n");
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
