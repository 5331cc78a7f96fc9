#include "harness/cli/sections.h"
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
  EXPECT_THAT(check_findings({{.checks = kTwoBuilds}, {.command = "check"}}),
              testing::IsSupersetOf(
                  {"Going from old to new breaks: b.", "Going from old to new fixes: a.",
                   "Going from old to new can no longer check: c.",
                   "new: 1 of 4 checks passed, 2 failed, 1 skipped.", "new fails: b, d."}));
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
              testing::IsSupersetOf({"Since the baseline, p fixes: a.", "p newly fails: b.",
                                     "Judged in the baseline, but skipped for p: c."}));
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
