#include <filesystem>

#include "harness/system/files.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"
#include "suites/support/runs.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::HasSubstr;
using testing::Not;

class ReportCommand : public testing::Test {
 protected:
  ReportCommand() {
    std::filesystem::copy(source_path("fixtures/compatibility/run-v1.json"), scratch / "run.json");
  }

  // Runs bash in a folder that holds run.json, a run with a regression.
  Finished shell(const std::string& script) const {
    return run_command({.arguments = {"bash", "-o", "pipefail", "-c",
                                      R"(perfrig() { "$0" "$@"; }; )" + script, perfrig_program()},
                        .directory = scratch.path()});
  }
  std::string content(const std::string& name) const {
    return read_file(scratch / name, kMebibyte);
  }

  ScratchFolder scratch;
};

TEST_F(ReportCommand, RedrawsEveryFormatIntoAMissingFolder) {
  const Finished finished =
      shell("perfrig report run.json --verbose --out new/folder --commit abc");
  EXPECT_EQ(finished.status, 1) << finished.err;
  EXPECT_THAT(finished.out, HasSubstr(" abc\n"));
  EXPECT_THAT(finished.out, HasSubstr("  640 read\n"));
  EXPECT_THAT(finished.out, Not(HasSubstr("\x1b")));
  EXPECT_EQ(schema_errors(content("new/folder/run.json")), "");
  EXPECT_THAT(content("new/folder/report.html"), HasSubstr("Example CPU"));
  EXPECT_THAT(content("new/folder/report.md"), HasSubstr("figures of this file are made up"));
  EXPECT_THAT(content("new/folder/junit.xml"), HasSubstr("<failure message=\"regressed, 1.11×"));
  EXPECT_THAT(content("new/folder/report.csv"),
              HasSubstr("\nnaive,sim,94,640,8,busy,open,syscalls,enabled,60160,1\n"));
}

TEST_F(ReportCommand, WhatARunFileLacksIsNotShownAsZero) {
  const std::string report = shell("perfrig report run.json --verbose").out;
  EXPECT_THAT(report, HasSubstr("regressed, accepted\n"));
  EXPECT_THAT(report, HasSubstr("- No open regression.\n"));
  EXPECT_THAT(report, Not(HasSubstr("0 system calls")));
  EXPECT_THAT(report, Not(HasSubstr("0 → 0")));
}

TEST_F(ReportCommand, AReportOnStandardOutputIsAloneThere) {
  const Finished finished = shell("perfrig report - --json - --exit-zero <run.json");
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(run_of(finished).measurements.size(), 5);
}

TEST_F(ReportCommand, ADescriptorThatAppendsKeepsWhatItsFileHeld) {
  shell(R"(echo earlier | tee log >summary
           perfrig report run.json --csv /dev/stdout --markdown /dev/fd/3 >>log 3>>summary)");
  EXPECT_THAT(content("log"), testing::StartsWith("earlier\nsubject,on,"));
  EXPECT_THAT(content("summary"), testing::StartsWith("earlier\n# perfrig compare"));
}

TEST_F(ReportCommand, SeveralRunsMakeOneReportWithTheWorstStatus) {
  write_file(scratch / "fine.json", R"({"format": "perfrig-run", "version": 1,
                                        "context": {"date": "today"}, "notes": ["All is well."]})");
  const Finished finished = shell("perfrig report run.json fine.json --markdown -");
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.out, HasSubstr("- fine.json: All is well."));
  EXPECT_THAT(finished.out, HasSubstr("## run.json: strace -c"));
  EXPECT_EQ(shell("perfrig report fine.json").status, 0);
}

TEST_F(ReportCommand, HostileNamesStayTextInEverySection) {
  std::string run = content("run.json");
  for (const std::string name : {"4f2a9c1", "per-pkg-total", "perf 6.1", "IPC", "read time",
                                 "\"naive", "too few pairs", "strace -c", "Example CPU"}) {
    run.insert(run.find(name) + (name[0] == '"' ? 1 : 0), R"(=\"'<script>|\u001b[2J)");
  }
  write_file(scratch / "run.json", run);
  const Finished finished = shell(
      "perfrig report run.json --out out --verbose --exit-zero && xmllint --noout out/junit.xml");
  EXPECT_EQ(finished.status, 0) << finished.err;
  EXPECT_THAT(finished.out, Not(HasSubstr("\x1b")));
  for (const char* file : {"out/report.html", "out/report.md", "out/junit.xml"}) {
    EXPECT_THAT(content(file), Not(HasSubstr("<script"))) << file;
  }
  EXPECT_THAT(content("out/report.md"), Not(HasSubstr("&gt;|")));
  EXPECT_THAT(content("out/report.csv"), HasSubstr("\n\"'=\"\"'<script>|\\x1b[2Jnaive\",host,"));
}

TEST_F(ReportCommand, RefusesBadUsageBeforeItWritesAnything) {
  const std::vector<std::array<std::string, 2>> refusals = {
      {"run.json --json - --csv -", "--json and --csv would both write to standard output"},
      {"run.json --html a --csv ./a", "--html and --csv would both write to ./a"},
      {"run.json --html .", "--html: cannot write .: Is a directory"},
      {"run.json --html run.json/a/b", "Not a directory"},
      {"run.json --html run.json", "would overwrite run.json"},
      {"run.json --html ''", "--html: it is empty"},
      {"run.json run.json --json -", "a run file holds one run"},
      {"absent.json", "cannot read absent.json: No such file"},
      {"<(sed 's/\"version\": 1/\"version\": 2/' run.json)", "version 2 is newer"},
  };
  for (const auto& [arguments, message] : refusals) {
    const Finished finished = shell("perfrig report --markdown written.md " + arguments);
    EXPECT_EQ(finished.status, 2) << arguments;
    EXPECT_THAT(finished.err, HasSubstr(message));
  }
  EXPECT_EQ(shell("ls -A").out, "run.json\n");
}

TEST_F(ReportCommand, AFullDiskCostsOnlyTheReportThatWasGoingThere) {
  const Finished finished =
      shell("perfrig report run.json --exit-zero --html /dev/full --csv kept.csv");
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.err, HasSubstr("cannot write /dev/full: No space left on device"));
  EXPECT_THAT(content("kept.csv"), HasSubstr("affinity,host"));
  EXPECT_EQ(shell("perfrig report run.json --exit-zero >/dev/full").status, 3);
  EXPECT_EQ(shell("perfrig report run.json >/dev/full").status, 1) << "the regression still stands";
  EXPECT_EQ(shell("perfrig --help >/dev/full").status, 3);
}

TEST_F(ReportCommand, AGoodReportIsNotReplacedByHalfOfOne) {
  write_file(scratch / "page.html", "good");
  const Finished finished = shell(
      "ulimit -f 1; GCOV_PREFIX=/dev/null perfrig report run.json --exit-zero --html page.html");
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.err, HasSubstr("cannot write page.html: File too large"));
  EXPECT_EQ(content("page.html"), "good");
  EXPECT_EQ(shell("ls -A").out, "page.html\nrun.json\n");
}

TEST_F(ReportCommand, AClosedPipeEndsItQuietlyWithTheFilesWritten) {
  const Finished finished = shell(
      "exec 3> >(true); wait $!; perfrig report run.json --exit-zero --json - --csv kept.csv >&3");
  EXPECT_EQ(finished.status, 141);
  EXPECT_EQ(finished.err, "");
  EXPECT_THAT(content("kept.csv"), HasSubstr("affinity,host"));
}

TEST_F(ReportCommand, OneSignalEndsAWaitForInputAndNothingIsWritten) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer holds a signal back until the read returns";
#endif
  for (const std::string command : {"report", "track add", "machine show", "metrics"}) {
    // Opening the pipe waits until perfrig is reading it.
    const Finished finished = shell("mkfifo pipe; \"$0\" " + command + R"( pipe --html page.html &
                                     { kill -TERM $!; wait $!; } >pipe)");
    EXPECT_EQ(finished.status, 143) << command;
    EXPECT_EQ(shell("ls -A; rm pipe").out, "pipe\nrun.json\n");
  }
}

TEST_F(ReportCommand, BashCompletesCommandsAndTheirOptions) {
  const Finished finished = shell(R"(source <(perfrig --bash-completion)
      offer() { COMP_WORDS=(perfrig "$@") COMP_CWORD=$#; _perfrig; echo "${COMPREPLY[*]}"; }
      offer rep; offer report a.json --j; offer report --html ''; offer stat --per-s
      offer compare --strategies naive,w; offer compare --cpus '')");
  EXPECT_EQ(finished.out, "report\n--json --junit\n\n--per-socket\nnaive,workers\n\n")
      << finished.err;
}

TEST(Usage, AMisspeltCommandGetsASuggestion) {
  const Finished finished = run_perfrig({"reprot"});
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(finished.err, HasSubstr("'reprot' is not a command; did you mean 'report'?"));
  EXPECT_THAT(run_perfrig({}).err, HasSubstr("a command is needed"));
  EXPECT_THAT(run_perfrig({"report"}).err, HasSubstr("See 'perfrig report --help'."));
}

TEST(Usage, AnEmptyValueOrNaNIsRefusedByItsOption) {
  for (const auto& [arguments, cause] : std::map<std::vector<std::string>, std::string>{
           {{"compare", "--on", "sim", "--baseline", ""}, "--baseline: it is empty"},
           {{"compare", "--before", "", "--after", ""}, "--before: it is empty"},
           {{"compare", "--on", "sim", "--machine", ""}, "--machine: it is empty"},
           {{"compare", "--before", "true", "--after", "true", "--threshold", "nan"}, "percentage"},
           {{"check", "--self", "--baseline", ""}, "--baseline: it is empty"},
           {{"metrics", ""}, "it is empty"},
           {{"track", "check", "--as-of", ""}, "--as-of: it is empty"},
           {{"track", "check", "--db", ""}, "--db: it is empty"},
           {{"track", "check", "--min-change", "nan"}, "percentage"},
           {{"machine", "capture", "-", "--json", "/dev/null"}, "has no reports"}}) {
    const Finished refused = run_perfrig(arguments);
    EXPECT_EQ(refused.status, 2) << join(arguments, " ");
    EXPECT_THAT(refused.err, HasSubstr(cause));
  }
  EXPECT_EQ(run_perfrig({"metrics", "--commit", ""}).status, 0);
}

TEST(Usage, EveryCommandInTheManualHasHelpWithAnExample) {
  const std::string manual = run_perfrig({"--manual"}).out;
  ASSERT_THAT(manual, HasSubstr(".SS perfrig report\n"));
  for (const std::string_view line : split(manual, '\n')) {
    if (!line.starts_with(".SS ")) continue;
    const std::vector<std::string_view> names = words(line);
    std::vector<std::string> arguments(names.begin() + 2, names.end());
    arguments.emplace_back("--help");
    const Finished help = run_perfrig(arguments);
    EXPECT_EQ(help.status, 0) << line;
    EXPECT_THAT(help.out, testing::ContainsRegex("Examples?:")) << line;
    EXPECT_THAT(help.out, Not(testing::ContainsRegex("Excludes:|[{]false|TEXT:"))) << line;
  }
}

TEST(Usage, TheManualIsValidRoff) {
  SKIP_WITHOUT_PROGRAM("groff");
  const Finished groff = run_command({.arguments = {"groff", "-man", "-ww", "-Tascii", "-P-cbou"},
                                      .input = run_perfrig({"--manual"}).out});
  EXPECT_EQ(groff.err, "");
  EXPECT_THAT(groff.out, HasSubstr("--markdown PATH"));
  EXPECT_THAT(groff.out, HasSubstr("-e, --event EVENTS"));
  EXPECT_THAT(groff.out, HasSubstr("--decimal {point,comma}"));
}

}  // namespace
}  // namespace perfrig::harness
