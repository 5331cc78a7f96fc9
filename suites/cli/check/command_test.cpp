#include "harness/check/perf/catalogue.h"
#include "perfrig/support/file.h"
#include "suites/support/perf_checks.h"

namespace perfrig::harness {
namespace {

using testing::HasSubstr;

TEST(CheckCommand, ListAndDocsDescribeEveryCheck) {
  const Finished listed = run_perfrig({"check", "--list"});
  const std::string docs = read_file(source_path("docs/checking-perf.md"), kMebibyte) +
                           read_file(source_path("docs/checking-stat.md"), kMebibyte);
  EXPECT_EQ(listed.status, 0);
  for (const auto& check : conformance::all_perf_checks()) {
    EXPECT_THAT(listed.out, HasSubstr(check.right_answer));
    // Their pages describe them by kind.
    if (is_of_recordings(check.name) || check.on == Place::kSim) continue;
    EXPECT_TRUE(docs.find("| `" + check.name + "` |") != std::string::npos) << check.name;
  }
}

TEST(CheckCommand, BadUsageIsRefusedWithItsCause) {
  const CheckBench bench;
  write_file(bench.folder / "text", "text");
  write_file(bench.folder / "empty.json", to_json({}));
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{}, "--perf PATH, or --self"},
      {{"--perf", "/no/such"}, "no such program"},
      {{"--perf", bench.folder.path()}, "is a folder"},
      {{"--perf", bench.folder / "text"}, "is not executable"},
      {{"--perf", "sh", "--self"}, "excludes"},
      {{"--self", "--only", "per-pkg-totl"}, "did you mean 'per-pkg-total'"},
      {{"--self", "--only", ""}, "it is empty"},
      {{"--self", "--only", "top-starts"}, "does not concern `stat`"},
      {{"--self", "--skip", "nosuch-*"}, "--skip: there is no check named"},
      {{"--self", "--only", "json-*", "--skip", "J*"}, "leave no check"},
      {{"--perf", "sh", "--only", "hotplug-*,json-*"}, "'hotplug-*' needs --on guest"},
      {{"--self", "--cases", "1", "--write-known", "list.csv"}, "excludes"},
      {{"--before", "sh"}, "--after"},
      {{"--before", "sh", "--after", "/no/such"}, "--after /no/such"},
      {{"--before", "sh", "--after", "sh", "--perf", "sh"}, "excludes"},
      {{"--self", "--known", bench.folder / "text"}, "found no header"},
      {{"--self", "--checks", bench.folder.path()}, "no executable NAME.sh"},
      {{"--self", "--checks", "/no/such"}, "No such file"},
      {{"--self", "--on", "sim"}, "sim"},
      {{"--self", "--on", "guest", "--shape", "4"}, "chooses its own"},
      {{"--self", "--guest-program", "sh"}, "add --on guest"},
      {{"--self", "--generate", "100001"}, "--generate"},
      {{"--self", "--generate", "-1"}, "--generate"},
      {{"--self", "--seed", "2"}, "--seed requires --generate"},
      {{"--self", "--generate", "1", "--seed", "-2"}, "--seed"},
      {{"--self", "--timeout", "0"}, "--timeout"},
      {{"--self", "--timeout", "nan"}, "--timeout"},
      {{"--self", "--baseline", bench.folder / "text"}, bench.folder / "text"},
      {{"--self", "--baseline", bench.folder / "empty.json"}, "has no checks"},
      {{"--list", "--json", "-"}, "use --csv"}};
  for (const auto& [arguments, cause] : cases) {
    const Finished finished = bench.check(arguments);
    EXPECT_EQ(finished.status, 2) << cause;
    EXPECT_THAT(finished.err, HasSubstr(cause));
  }
}

TEST(CheckCommand, AFailureKeepsItsTreeAndItsCommandShowsItAgain) {
  SKIP_WITHOUT_PROGRAM("perf");
  SKIP_WITHOUT_CPU_WIDE(2);
  const CheckBench bench;
  const std::string kept = bench.folder / "it's kept";
  const harness::Run run =
      run_of(run_perfrig({"check", "--perf", bench.planted("per-pkg-total"), "--only",
                          "per-pkg-total,unknown-event", "--keep", kept, "--json", "-"}));
  ASSERT_EQ(results_of(run), (std::map<std::string, std::string>{{"per-pkg-total", "fail"},
                                                                 {"unknown-event", "pass"}}));
  EXPECT_THAT(run.checks.back().reproduce, testing::Not(HasSubstr("kept")));
  const Finished again = bench.reproduce(run.checks.back());
  EXPECT_THAT(again.err, testing::ContainsRegex("[0-9],,rig/pkg/"));
  const std::filesystem::path labs = std::filesystem::directory_iterator(kept)->path();
  EXPECT_TRUE(exists(labs / "1-per-pkg-total/commands.log"));
  EXPECT_FALSE(exists(labs / "1-unknown-event"));
}

TEST(CheckCommand, TheSubjectSeesNeitherTheUsersHomeNorTheirSettings) {
  SKIP_WITHOUT_PROGRAM("perf");
  SKIP_WITHOUT_CPU_WIDE(1);
  const CheckBench bench;
  const std::string perf =
      bench.script("tells",
                   "{ echo \"$HOME\" \"$PWD\" \"[$PERF_CONFIG$LC_ALL$SYSFS_PATH]\"; "
                   "readlink /proc/self/ns/mnt; } >" +
                       bench.folder / "seen" + "; exec perf \"$@\"");
  const Finished finished = run_command(
      {.arguments = {perfrig_program(), "check", "--perf", perf, "--only", "unknown-event",
                     "--keep", bench.kept()},
       .environment = {{"PERF_CONFIG", "/x"}, {"LC_ALL", "POSIX"}, {"SYSFS_PATH", "/sys"}}});
  EXPECT_EQ(finished.status, 0) << finished.out;
  const std::string seen = read_file(bench.folder / "seen", kMebibyte);
  EXPECT_THAT(seen, testing::ContainsRegex("^[^ ]*/kept/[^ ]* [^ ]*/kept/[^ ]* \\[\\]"));
  if (run_command({.arguments = {"sh", "-c", "unshare -m true"}}).ok()) {
    EXPECT_THAT(
        seen, testing::Not(HasSubstr(std::filesystem::read_symlink("/proc/self/ns/mnt").string())));
  }
  EXPECT_TRUE(std::filesystem::is_empty(bench.kept()));
}

TEST(CheckCommand, AnInterruptLeavesTheChecksBeforeItAndOnlyTheirFiles) {
  SKIP_WITHOUT_CPU_WIDE(1);
  const CheckBench bench;
  const std::string perf = bench.script("stops",
                                        "case $* in *-r*) kill -INT $PPID; sleep 100 ;; esac; "
                                        "echo 2050,,page-faults,9,100.00,, >&2");
  EXPECT_EQ(bench.check({"--perf", perf, "--only", "repeat-mean"}).status, 130);
  EXPECT_TRUE(std::filesystem::is_empty(bench.kept()));
  const Finished finished = bench.check(
      {"--perf", perf, "--only", "known-page-faults,repeat-mean", "--jobs", "1", "--json", "-"});
  EXPECT_EQ(finished.status, 1);
  const harness::Run run = run_of(finished);
  EXPECT_THAT(results_of(run), testing::ElementsAre(testing::Pair("known-page-faults", "fail")));
  EXPECT_EQ(run.unfinished.at(0).cause, Unfinished::Cause::kInterrupted);
  const std::filesystem::path labs = std::filesystem::directory_iterator(bench.kept())->path();
  EXPECT_TRUE(exists(labs / "1-known-page-faults"));
  EXPECT_FALSE(exists(labs / "1-repeat-mean"));
}

TEST(CheckCommand, AWorkloadThatBreaksIsNeitherAFailureNorAPass) {
  SKIP_WITHOUT_PROGRAM("perf");
  SKIP_WITHOUT_CPU_WIDE(1);
  const CheckBench bench;
  // The workload counts its runs in a file of this name.
  const std::string perf = bench.script("blocks", "mkdir -p runs; exec perf \"$@\"");
  const Finished finished =
      bench.check({"--perf", perf, "--only", "repeat-mean,unknown-event", "--json", "-"});
  EXPECT_EQ(finished.status, 77);
  EXPECT_EQ(schema_errors(finished.out), "");
  const Check check = run_of(finished).checks.at(1);
  EXPECT_EQ(check.cause, Check::Cause::kBroken);
  EXPECT_THAT(check.detail, HasSubstr("runs: Is a directory"));
}

TEST(CheckCommand, OddCharactersInItsPathsChangeNoResultAndNoReproduction) {
  SKIP_WITHOUT_PROGRAM("perf");
  SKIP_WITHOUT_CPU_WIDE(2);
  const CheckBench bench;
  const std::string odd = "a$b `c` \"d\" 'e' \\f:g=h,i;*[j]%s#é\t\nk";
  const std::string perf = bench.script(odd + "/perf", "exec perf \"$@\"");
  const auto run_in = [&](const std::string& folder, const std::string& program) {
    return run_of(run_command(
        {.arguments = {perfrig_program(), "check", "--perf", program, "--json", "-", "--only",
                       "annotate-prefix,json-locale,group-read,cpumap-union,top-starts"},
         .environment = {{"TMPDIR", folder}}}));
  };
  const harness::Run run = run_in(bench.folder / odd, perf);
  EXPECT_EQ(results_of(run), results_of(run_in(bench.folder.path(), "perf")));

  const std::string wrong = bench.script(odd + "/wrong", "echo reproduced");
  const Check failed = run_of(run_perfrig({"check", "--perf", wrong, "--only", "unknown-event",
                                           "--keep", bench.folder / odd, "--json", "-"}))
                           .checks.at(0);
  EXPECT_EQ(bench.reproduce(failed).out, "reproduced\n");
}

TEST(CheckCommand, AMissingGuestHidesNoResultOfTheHosts) {
  SKIP_WITHOUT_CPU_WIDE(1);
  const CheckBench bench;
  const auto check = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(),
                     {perfrig_program(), "check", "--on", "guest", "--keep", bench.kept(), "--json",
                      "-", "--only", "unknown-event,per-pkg-dies"});
    return run_command({.arguments = arguments, .environment = {{"PATH", "/nonexistent"}}});
  };
  const Finished passing = check({"--self"});
  EXPECT_EQ(passing.status, 77);
  EXPECT_EQ(results_of(run_of(passing)), (std::map<std::string, std::string>{
                                             {"per-pkg-dies", "skip"}, {"unknown-event", "pass"}}));
  EXPECT_EQ(check({"--perf", "/bin/false"}).status, 1);
}

TEST(CheckCommand, TwoBuildsShowWhatTheUpgradeFixesAndBreaks) {
  SKIP_WITHOUT_PROGRAM("perf");
  SKIP_WITHOUT_CPU_WIDE(1);
  const CheckBench bench;
  const Finished finished =
      bench.check({"--perf", bench.planted("output-file"), "--perf", bench.planted("unknown-event"),
                   "--only", "Output-File, unknown-event"});
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.out, HasSubstr("unknown-event) breaks: unknown-event."));
  EXPECT_THAT(finished.out, HasSubstr("unknown-event) fixes: output-file."));
}

TEST(CheckCommand, WithABaselineOnlyANewFailureGivesOne) {
  SKIP_WITHOUT_PROGRAM("perf");
  SKIP_WITHOUT_CPU_WIDE(1);
  const CheckBench bench;
  const std::string baseline = bench.folder / "known.json";
  const auto status = [&](const char* defect, const char* option) {
    return bench
        .check({"--perf", bench.planted(defect), "--only", "output-file,unknown-event", option,
                baseline})
        .status;
  };
  EXPECT_EQ(status("output-file", "--json"), 1);
  EXPECT_EQ(status("output-file", "--baseline"), 0);
  EXPECT_EQ(status("none", "--baseline"), 0);
  EXPECT_EQ(status("unknown-event", "--baseline"), 1);
}

TEST(CheckCommand, AGuestsCheckIsSkippedOnTheHost) {
  const Finished finished = CheckBench().check({"--self", "--only", "per-pkg-dies"});
  EXPECT_EQ(finished.status, 77);
  EXPECT_THAT(finished.out, HasSubstr("add --on guest"));
}

}  // namespace
}  // namespace perfrig::harness
