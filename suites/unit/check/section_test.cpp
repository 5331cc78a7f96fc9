#include "harness/cli/sections.h"
#include "harness/report/formats.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using enum Result;

std::vector<std::string> check_findings(const Run& run) {
  std::vector<std::string> texts;
  for (const Paragraph& finding : describe(run).findings) texts.push_back(finding.text);
  return texts;
}

const std::vector<Check> kTwoBuilds{{"a", "old", kFail}, {"b", "old", kPass}, {"c", "old", kPass},
                                    {"d", "old", kSkip}, {"a", "new", kPass}, {"b", "new", kFail},
                                    {"c", "new", kSkip}, {"d", "new", kFail}};

TEST(ChecksSection, AnUpgradeBreaksOnlyWhatPassedBefore) {
  EXPECT_THAT(
      check_findings({{.checks = kTwoBuilds}, {.command = "check"}}),
      testing::IsSupersetOf({"Going from old to new breaks: b.", "Going from old to new fixes: a.",
                             "Going from old to new can no longer check: c.",
                             "new fails 2 of 4 checks (1 skipped, 1 passed): b, d."}));
}

TEST(ChecksSection, AnotherCommandsSubjectsAreNoUpgrade) {
  EXPECT_THAT(check_findings({{.checks = kTwoBuilds}, {.command = "machine verify"}}),
              testing::AllOf(testing::Not(testing::IsEmpty()),
                             testing::Each(testing::Not(testing::HasSubstr("Going from")))));
}

TEST(ChecksSection, SaysWhatChangedSinceTheBaseline) {
  const harness::Run run{
      {.checks = {{.name = "a", .subject = "p", .result = kPass, .baseline = kFail},
                  {.name = "b", .subject = "p", .result = kFail, .baseline = kPass},
                  {.name = "c", .subject = "p", .result = kSkip, .baseline = kPass}}}};
  EXPECT_THAT(check_findings(run),
              testing::ElementsAre("p newly fails 1 of 3 checks (1 inconclusive, 1 passed): b.",
                                   "Since the baseline, p fixes: a."));
}

TEST(ChecksSection, NamesTheBuildBeforeInPlaceOfABaseline) {
  const harness::Run run{
      {.checks = {
           {.name = "a", .subject = "old", .result = kFail, .known = true, .reference = true},
           {.name = "a", .subject = "new", .result = kPass, .baseline = kFail}}}};
  EXPECT_THAT(check_findings(run), testing::Contains("Since old, new fixes: a."));
}

TEST(ChecksSection, ThisMachineOpensASentenceWithACapital) {
  const harness::Run run{{.checks = {{.name = "a", .subject = kThisMachine, .result = kPass}}}};
  EXPECT_THAT(check_findings(run), testing::ElementsAre("This machine passes 1 of 1 check."));
}

std::vector<std::string> summary_of(const Run& run) {
  std::vector<std::string> lines;
  for (const std::vector<Cell>& row : describe(run).summary.rows) {
    std::string& line = lines.emplace_back();
    for (const Cell& cell : row) line += cell.text + "|";
  }
  return lines;
}

TEST(ChecksSection, TheHeadlineAndTheSummaryOpenWithWhatTheNewestBuildBreaks) {
  const harness::Run run{{.checks = {{"a", "old", kFail, "1"},
                                     {"b", "old", kPass, "2"},
                                     {"a", "new", kFail, "3"},
                                     {"b", "new", kFail, "4"}}}};
  EXPECT_EQ(check_findings(run).front(), "Going from old to new breaks: b.");
  EXPECT_THAT(summary_of(run),
              testing::ElementsAre("b|new|fail|4|", "a|new|fail|3|", "a|old|fail|1|"));
}

TEST(ChecksSection, WithNothingWorseTheSummaryGivesEachReasonForASkipOnce) {
  harness::Run run{
      {.checks = {
           {"a", "p", kPass, "fine"}, {"b", "p", kSkip, "no PMU"}, {"c", "p", kSkip, "no PMU"}}}};
  EXPECT_THAT(summary_of(run), testing::ElementsAre("b, c|skip|no PMU|"));
  run.checks.push_back({"d", "p", kWarn, "odd"});
  EXPECT_THAT(summary_of(run), testing::ElementsAre("d|warn|odd|"));
}

TEST(ChecksSection, TheHeadlineOfAnInconclusiveRunNamesTheCheck) {
  const harness::Run run{
      {.checks = {{"a", "p", kPass}, {.name = "b", .subject = "p", .baseline = kPass}}}};
  EXPECT_EQ(check_findings(run).front(), "p has no verdict in 1 of 2 checks (1 passed): b.");
}

TEST(ChecksSection, AFirstRunTellsUpstreamsFailuresFromNewOnes) {
  const Symptom listed{.name = "zero", .listed = true, .reason = "Old."};
  const harness::Run run{
      {.checks = {
           {.name = "a", .subject = "p", .result = kFail, .detail = "1", .symptoms = {listed}},
           {.name = "b",
            .subject = "p",
            .result = kFail,
            .detail = "2",
            .symptoms = {listed, {"late"}}}}}};
  EXPECT_EQ(check_findings(run).front(), "p fails 2 of 2 checks. Known upstream: 1. New: b.");
  EXPECT_THAT(summary_of(run), testing::ElementsAre("b|fail|2|", "a|fail (upstream)|Old. (1)|"));
}

TEST(ChecksSection, KnownFailuresAloneSayWhyTheRunIsNoPass) {
  const harness::Run run{
      {.checks = {{.name = "a", .subject = "p", .result = kFail, .known = true}}}};
  EXPECT_THAT(check_findings(run), testing::Contains(testing::HasSubstr("the status is 77")));
}

TEST(ChecksSection, KtapNestsEachSubjectAndKeepsTextFromBecomingAResult) {
  const harness::Run run{{.checks = {{"a", "p #1", kFail, "bad\nok 9 x"},
                                     {"b # SKIP", "p #1", kPass},
                                     {"c", "q", kSkip, "no PMU\nok 2"}}}};
  EXPECT_EQ(kKtapFormat.render(describe(run)), R"(KTAP version 1
1..2
  KTAP version 1
  # Subtest: p #1
  1..2
  # bad
  # ok 9 x
  not ok 1 a
  ok 2 b _ SKIP
not ok 1 p _1
  KTAP version 1
  # Subtest: q
  1..1
  ok 1 c # SKIP no PMU
ok 2 q # SKIP nothing was judged
)");
}

TEST(ChecksSection, AKnownFailureIsNeitherAFailureNorAPassInJunit) {
  const Document document = describe(
      {{.checks = {{.name = "a", .subject = "p", .result = kFail, .detail = "bad", .known = true},
                   {.name = "b",
                    .subject = "p",
                    .result = kFail,
                    .on = Place::kGuest,
                    .reproduce = "x"}}}});
  EXPECT_EQ(document.cases.at(0).result, kSkip);
  EXPECT_EQ(document.cases.at(0).message, "known failure: bad");
  EXPECT_EQ(document.cases.at(1).result, kFail);
  EXPECT_EQ(document.cases.at(1).name, "b (guest)");
  EXPECT_EQ(document.data.rows.at(0).at(3).text, "fail");
  EXPECT_EQ(document.data.rows.at(0).at(4).text, "true");
}

}  // namespace
}  // namespace perfrig::harness
