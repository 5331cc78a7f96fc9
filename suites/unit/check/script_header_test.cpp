#include "harness/check/perf/script_header.h"

#include "perfrig/support/error.h"
#include "suites/support/support.h"

namespace perfrig::harness::conformance {
namespace {

TEST(ScriptHeader, IsReadAsPeopleTypeIt) {
  const ScriptHeader header = parse_script_header(
      "#!/bin/sh\n\n#ANSWER : Two rows.\n# Needs:\u00a0root; two CPUs,\n# needs: gcc\n"
      "# Need: a build first\n## Machine: any\n"
      "  # Machine:\tzen4\n# Note: words\nexit 0",
      "a.sh");
  EXPECT_EQ(header.answer, "Two rows");
  EXPECT_THAT(header.needs, testing::ElementsAre("root", "two CPUs", "gcc"));
  EXPECT_EQ(header.machine, "zen4");
  EXPECT_THAT(header.notes, testing::IsEmpty());
}

TEST(ScriptHeader, ASettingAfterTheFirstCommandIsNamed) {
  const ScriptHeader header = parse_script_header("set -e\n# machine: zen4\ntrue\n", "a.sh");
  EXPECT_EQ(header.machine, std::nullopt);
  EXPECT_THAT(header.notes,
              testing::ElementsAre(testing::StartsWith("a.sh, line 2: '# machine:'")));
}

TEST(ScriptHeader, AScriptThatCannotRunOrCannotFailIsRefused) {
  for (const auto& [text, cause] : {std::pair{"#!/bin/sh\r\nexit 1\r\n", "dos2unix"},
                                    {"\xEF\xBB\xBF#!/bin/sh\nexit 1\n", "dos2unix"},
                                    {"# answer: a\rexit 1\r", "mac2unix"},
                                    {"", "always pass"},
                                    {"#!/bin/sh\n# answer: a\n", "always pass"},
                                    {"# machine:\nexit 1", "line 1: a check names one machine"}}) {
    EXPECT_THAT(message_of<InputError>([&text = text] { parse_script_header(text, "a.sh"); }),
                testing::HasSubstr(cause));
  }
}

}  // namespace
}  // namespace perfrig::harness::conformance
