#include "harness/report/formats.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <cstdlib>

#include "harness/cli/sections.h"
#include "harness/report/text_format.h"
#include "perfrig/support/descriptor.h"
#include "perfrig/support/text.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::HasSubstr;
using testing::Not;

// `text` in every place that takes text.
Document document_full_of(const std::string& text) {
  const Table table{{{text}, {"n", true}}, {{{text, Tone::kBad}, {"-1.5"}}}};
  return {.title = text,
          .subtitle = text,
          .findings = {{text}},
          .sections = {{text, {Heading{text}, Paragraph{text}, table, Figure{text, "<svg></svg>"}}},
                       {.title = text, .blocks = {table}, .detail = true}},
          .cases = {{text, text, Result::kFail, text}},
          .data = table};
}

std::string xpath_of(const std::string& xml, const std::string& expression) {
  const Finished parser =
      run_command({.arguments = {"xmllint", "--xpath", expression, "-"}, .input = xml});
  return parser.out.substr(0, parser.out.find_last_not_of('\n') + 1) + parser.err;
}

TEST(TextFormat, NumbersKeepTheDigitsThatMatter) {
  EXPECT_EQ(format_count(0), "0");
  EXPECT_EQ(format_count(2.5), "2.5");
  EXPECT_EQ(format_count(640), "640");
  EXPECT_EQ(format_count(-123456), "-123,456");
  EXPECT_EQ(format_count(2620800.5), "2,620,800.5");
  EXPECT_EQ(format_duration(850.2), "850 ns");
  EXPECT_EQ(format_duration(999.7), "1.00 µs");
  EXPECT_EQ(format_duration(12345678), "12.3 ms");
  EXPECT_EQ(format_duration(4e12), "4,000 s");
  EXPECT_EQ(format_ratio(0.003125), "0.0031×");
  EXPECT_EQ(format_ratio(9.999), "10.0×");
  EXPECT_EQ(format_interval({1.08, 1.14}), "1.08–1.14×");
  EXPECT_EQ(format_change(0.875), "-12.5%");
  EXPECT_EQ(format_value(Quantity::kSkew, 1500), "1.50 µs");
  EXPECT_EQ(format_value(Quantity::kIpis, 1500), "1,500");
  EXPECT_EQ(format_exact(0.1 + 0.2), "0.30000000000000004");
  EXPECT_EQ(count_of(1, "check") + count_of(1200, "check"), "1 check1,200 checks");
}

TEST(TextFormat, ControlCharactersAreSpeltOut) {
  EXPECT_EQ(printable("a\x1b[2J\r\n\tµ\u009b\x7f\r"), "a\\x1b[2J\n\tµ\\x9b\\x7f\\x0d");
  EXPECT_EQ(printable_line(std::string("a\n\0\xff\xef\xbf\xbf\xc2", 8)),
            "a \\x00\uFFFD\uFFFD\uFFFD");
}

TEST(TerminalReport, VerboseOpensWithTheFindingsAndAlignsColumns) {
  const Table table{{{"phase"}, {"time", true}, {"note"}},
                    {{{"read"}, {"12.3 µs"}, {""}}, {{"disable"}, {"1 ns"}, {"a\nb"}}}};
  const Document document{
      .findings = {{"Worse.", Tone::kBad}, {"More."}},
      .sections = {{"Times", {table, Preformatted{"as is"}}}, {"Only a chart", {Figure{}}}}};
  EXPECT_EQ(render_terminal(document, {.verbosity = Verbosity::kVerbose}),
            "Worse.\n\n- More.\n\nTimes\n"
            "  phase       time  note\n"
            "  read     12.3 µs\n"
            "  disable     1 ns  a b\n"
            "\nas is\n");
  EXPECT_EQ(render_terminal(document, {.verbosity = Verbosity::kQuiet}), "Worse.\n");
}

TEST(TerminalReport, TheDefaultFitsOneScreenAndSaysWhatItLeftOut) {
  const std::string sentence = join(std::vector<std::string>(60, "word"), " ");
  Document document{.findings = std::vector<Paragraph>(40, {sentence}),
                    .summary = {.columns = {{"name"}, {"text"}}}};
  document.summary.rows.assign(50, {{std::string(200, 'x')}, {sentence}});
  for (const std::size_t width : {40U, 80U, 200U}) {
    const std::string screen = render_terminal(document, {.width = width});
    EXPECT_LE(std::ranges::count(screen, '\n'), 22) << screen;
    EXPECT_THAT(screen, HasSubstr("--verbose shows"));
    for (const std::string_view line : split(screen, '\n')) EXPECT_LE(line.size(), width) << line;
  }
}

TEST(TerminalReport, WrapsAndColoursOnlyWhenAsked) {
  const Document document{.findings = {{"one two three four five six seven eight", Tone::kBad}}};
  const std::string shown =
      render_terminal(document, {.colour = true, .width = 30, .verbosity = Verbosity::kQuiet});
  EXPECT_THAT(shown,
              testing::AllOf(HasSubstr("31m"), testing::ContainsRegex("five six.*\n.*seven")));
  EXPECT_THAT(
      render_terminal(document_full_of("\x1b]0;title\a"), {.verbosity = Verbosity::kVerbose}),
      Not(HasSubstr("\x1b")));
}

TEST(TerminalReport, HasColourOnlyOnATerminalThatWantsIt) {
  const Descriptor file(::open("/dev/null", O_WRONLY));
  const Descriptor terminal(::posix_openpt(O_RDWR | O_NOCTTY));
  if (!terminal) GTEST_SKIP() << "this machine has no pseudo-terminals";
  const winsize size{.ws_row = 24, .ws_col = 72};
  ASSERT_EQ(::ioctl(terminal.get(), TIOCSWINSZ, &size), 0);
  ::setenv("TERM", "xterm", 1);
  ::unsetenv("NO_COLOR");
  ::unsetenv("COLUMNS");
  EXPECT_FALSE(terminal_style(file.get()).colour);
  EXPECT_TRUE(terminal_style(terminal.get()).colour);
  EXPECT_EQ(terminal_style(terminal.get()).width, 72);
  ::setenv("NO_COLOR", "1", 1);
  EXPECT_FALSE(terminal_style(terminal.get()).colour);
}

TEST(MarkdownReport, NamesStayText) {
  const std::string text =
      kMarkdownFormat.render(document_full_of("<script>a|b\n*c* [d](e) _f_ g_h `&"));
  EXPECT_THAT(text, HasSubstr("| --- | ---: |\n| **&lt;script&gt;a\\|b \\*c\\* \\[d\\](e) \\_f\\_ "
                              "g_h \\`&amp;** | -1.5 |\n"));
  EXPECT_THAT(text, Not(HasSubstr("<")));
  EXPECT_EQ(
      kMarkdownFormat.render({.title = "T", .findings = {{"1. a"}, {"---"}, {"1.5 b"}, {"7"}}}),
      "# T\n\n- 1\\. a\n- \\---\n- 1.5 b\n- 7\n");
}

TEST(MarkdownReport, AFenceOutlastsTheBackticksInside) {
  EXPECT_THAT(kMarkdownFormat.render({.sections = {{"S", {Preformatted{"a\n````\n# b"}}}}}),
              HasSubstr("\n`````\na\n````\n# b\n`````\n"));
}

TEST(CsvReport, TextIsNeverAFormulaAndNumbersStayNumbers) {
  Document document{.data = {.columns = {{"name"}, {"value", true}}}};
  document.data.rows = {{{"=1+1"}, {"-1.5"}},
                        {{" @x"}, {"-2+cmd"}},
                        {{"-3"}, {"1e+20"}},
                        {{"+a,\"b\""}, {""}},
                        {{"a;=b\nc"}, {"-inf"}}};
  EXPECT_EQ(kCsvFormat.render(document),
            "name,value\n'=1+1,-1.5\n' @x,'-2+cmd\n'-3,1e+20\n\"'+a,\"\"b\"\"\",\n"
            "\"a;=b\nc\",'-inf\n");
  EXPECT_EQ(kCsvFormat.render({}), "");
}

TEST(JunitReport, AParserGetsTheNamesBack) {
  const std::string xml = kJunitFormat.render(document_full_of("\"']]><script>&\x01\xff"));
  EXPECT_EQ(xpath_of(xml, "string(//testcase/@name)"), "\"']]><script>&\\x01\uFFFD");
  EXPECT_EQ(xpath_of(xml, "string(//failure)"), "\"']]><script>&\\x01\uFFFD");
  EXPECT_EQ(xpath_of(kJunitFormat.render({}), "count(//testsuite[@tests=0])"), "1");
}

TEST(JunitReport, OnlyAGateFailsAndWhatIsInconclusiveIsSkipped) {
  const auto verdict = [](const char* subject, Outcome outcome, bool gate) {
    return Verdict{{.subject = subject}, "x", outcome, 1.11, {{1.08, 1.14}}, gate, "why"};
  };
  const Document document = describe({{.verdicts = {verdict("gate", Outcome::kRegressed, true),
                                                    verdict("study", Outcome::kRegressed, false),
                                                    verdict("gate", Outcome::kInconclusive, true),
                                                    verdict("gate", Outcome::kImproved, true)}}});
  const std::string xml = kJunitFormat.render(document);
  EXPECT_THAT(
      xml,
      HasSubstr(R"(<testsuites name="perfrig" tests="4" failures="1" errors="0" skipped="1")"));
  EXPECT_THAT(xml, HasSubstr(R"("gate against x" tests="3" failures="1" errors="0" skipped="1")"));
  EXPECT_EQ(xpath_of(xml, "string(//failure/@message)"), "regressed, 1.11× (1.08–1.14×): why");
  EXPECT_THAT(xpath_of(xml, "string(//testsuite[2]//system-out)"), HasSubstr("warning: regressed"));
}

TEST(HtmlReport, NamesStayText) {
  Document document = document_full_of("<script>\"&{{title}}");
  document.sections[0].blocks.emplace_back(Preformatted{"</pre><script>"});
  const std::string page = kHtmlFormat.render(document);
  EXPECT_THAT(page, Not(HasSubstr("<script")));
  EXPECT_THAT(page, HasSubstr(R"(>&lt;script&gt;&quot;&amp;{{title}}</td>)"));
}

TEST(HtmlReport, LeadsWithTheFindingsAndNeedsNothingElse) {
  Document document = document_full_of("text");
  document.findings = {{"The finding."}};
  const std::string page = kHtmlFormat.render(document);
  EXPECT_THAT(page, HasSubstr("<section>"));
  EXPECT_LT(page.find("The finding."), page.find("<section>"));
  EXPECT_THAT(page, HasSubstr("<svg></svg>"));
  EXPECT_THAT(page, HasSubstr("<details><summary>text</summary>"));
  for (const char* outside : {"src=", "href=", "url(", "@import"}) {
    EXPECT_THAT(page, Not(HasSubstr(outside)));
  }
}

TEST(Sections, AFailedRunNeverOpensWithGoodNews) {
  static constexpr std::array<DescribeSection, 1> kMixed{
      [](const harness::Run&, Document& document) {
        document.findings = {{"Faster.", Tone::kGood}, {"Wrong.", Tone::kBad}};
      }};
  const Document document = describe({{.checks = {{.result = Result::kFail}}}}, kMixed);
  EXPECT_EQ(document.findings.at(0).text, "Wrong.");
  EXPECT_THAT(describe({{.checks = {{.result = Result::kSkip}}}}, kMixed).findings.at(0).text,
              HasSubstr("The run is inconclusive"));
  const Document fine{.findings = {{"Faster.", Tone::kGood}}};
  EXPECT_EQ(combine({fine, document}).findings.at(0).tone, Tone::kBad);
}

TEST(Sections, TheCallsThatRoseMostAreNamedFirst) {
  harness::Run run;
  for (const auto& [call, count] : {std::pair{"close", 2.0}, {"write", 90.0}}) {
    const Key after{.subject = "after", .metric = {Quantity::kCall, call}};
    run.measurements.push_back({{.subject = "before", .metric = {Quantity::kCall, call}}, 1});
    run.measurements.push_back({after, count});
    run.verdicts.push_back({.key = after, .outcome = Outcome::kRegressed, .gate = true});
  }
  EXPECT_THAT(describe(run).findings.at(0).text, HasSubstr(": write calls from 1 to 90; close"));
}

TEST(Sections, MorePairsAreAdvisedOnlyWhereTheyCanHelp) {
  const Key after{.subject = kAfter, .metric = Quantity::kRemoteOperations};
  harness::Run run{{.measurements = {{after, 0}}, .verdicts = {{.key = after, .gate = true}}}};
  EXPECT_THAT(describe(run).findings.at(0).text, HasSubstr("Inconclusive"));
  EXPECT_THAT(describe(run).findings.at(0).text, ::testing::Not(HasSubstr("More pairs")));
  run.verdicts[0].ratio = 1.1;
  EXPECT_THAT(describe(run).findings.at(0).text, HasSubstr("More pairs"));
}

TEST(Sections, AFindingThatRepeatsForEachCpuCountAppearsOnce) {
  harness::Run run;
  for (const int cpus : {1, 2, 4}) {
    const Key after{.subject = kAfter, .cpus = cpus, .metric = Quantity::kSyscalls};
    Key before = after;
    before.subject = kBefore;
    run += {.measurements = {{before, 10}, {after, 10.0 + cpus}},
            .verdicts = {{.key = after, .outcome = Outcome::kRegressed, .gate = true}}};
  }
  const Document document = describe(run);
  ASSERT_EQ(document.findings.size(), 1);
  EXPECT_EQ(
      document.findings[0].text,
      "Regressed (host, 4 CPUs, idle): syscalls from 10 to 14. Likewise in 2 other scenarios.");
}

TEST(Sections, SeveralRunsKeepTheirOwnColumnsAndNames) {
  const Document first{.subtitle = "a.json",
                       .findings = {{"One."}},
                       .sections = {{"S"}},
                       .cases = {{"suite"}},
                       .data = {{{"x"}, {"y"}}, {{{"1"}, {"2"}}}}};
  const Document second{.subtitle = "b.json", .data = {{{"z"}, {"x"}}, {{{"3"}, {"4"}}}}};
  const Document both = combine({first, second});
  EXPECT_EQ(kCsvFormat.render(both), "run,x,y,z\na.json,1,2,\nb.json,4,,3\n");
  EXPECT_EQ(both.findings.at(0).text, "a.json: One.");
  EXPECT_EQ(both.sections.at(0).title, "a.json: S");
  EXPECT_EQ(both.cases.at(0).suite, "a.json: suite");
}

}  // namespace
}  // namespace perfrig::harness
