#include "harness/compare/programs/command_line.h"

#include "perfrig/support/error.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(CommandLine, SplitsAsTheShellDoes) {
  for (const std::string text :
       {"a  b\tc", R"(a 'b c' "d e" f\ g)", R"(a '' "" x''y)", R"(a "\"\\\$\`\n" '\n' \n)",
        "a b\\\nc \\\n d \"e\\\nf\"", "a b#c # d", R"(a 'it'\''s' "'" é -e '{x,y}:W')"}) {
    std::string ours;
    for (const std::string& word : parse_command_line(text).words) ours += "<" + word + ">";
    EXPECT_EQ(ours, run_command({.arguments = {"sh", "-c", "printf '<%s>' " + text}}).out);
  }
}

TEST(CommandLine, ExpandsNothingAndSaysSo) {
  const CommandLine line = parse_command_line("echo $(id) > *");
  EXPECT_THAT(line.words, ElementsAre("echo", "$(id)", ">", "*"));
  EXPECT_EQ(line.shell_syntax, '$');
  EXPECT_EQ(parse_command_line("sh -c 'a | b' \\; a~").shell_syntax, std::nullopt);
}

TEST(CommandLine, LeadingAssignmentsAreTheEnvironment) {
  const CommandLine line = with_cpu_list(
      parse_command_line("A='x y' C={cpus} ./a=b D=1 -C{cpus},{cpus} {cs}"), CpuMap::of({0, 1, 4}));
  EXPECT_THAT(line.assignments, ElementsAre("A=x y", "C=0-1,4"));
  EXPECT_THAT(line.words, ElementsAre("./a=b", "D=1", "-C0-1,4,0-1,4", "{cs}"));
}

TEST(CommandLine, RefusesAnOpenQuoteAndNoProgram) {
  EXPECT_THAT(message_of<ParseError>([] { parse_command_line("a 'b"); }),
              HasSubstr("position 3: this quote is never closed"));
  for (const char* text : {"", "  ", "A=1", "# a"}) {
    EXPECT_THAT(message_of<ParseError>([&] { parse_command_line(text); }), HasSubstr("a program"));
  }
}

}  // namespace
}  // namespace perfrig::harness
