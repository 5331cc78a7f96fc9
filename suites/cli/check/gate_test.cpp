// Gating a patch, lists of known failures, users' own checks, and reproducers.
#include <fnmatch.h>

#include "perfrig/support/file.h"
#include "suites/support/builds.h"
#include "suites/support/perf_checks.h"

namespace perfrig::harness {
namespace {

using testing::HasSubstr;

// Subjects that print a word, and checks of the user's own that ask for one.
class OwnChecks : public testing::Test, public CheckBench {
 protected:
  OwnChecks() {
    script("own/own-fine.sh", "exit 0");
    script("own/own-word.sh",
           "# Answer: It says right\n"
           "word=$(\"$PERF\" stat)\n"
           "[ \"$word\" = right ] || { echo \"it says $word, as $$ in $PWD\"; exit 1; }");
  }

  std::string saying(const std::string& word) const {
    return script(word, "[ $1 = stat ] && echo " + word + " || echo perf version 6.12.1");
  }

  Finished own(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--checks", folder / "own", "--only", "own-*"});
    return check(arguments);
  }

  Check outcome_of(const std::string& body, const std::string& perf = "true") const {
    script("one/one.sh", body);
    return run({"--perf", perf, "--checks", folder / "one", "--only", "one"}).checks.at(0);
  }
};

TEST_F(OwnChecks, APatchFailsOnlyForWhatItDoesWorseAndAGreenRunLeavesNothing) {
  const auto gate = [&](const char* before, const char* after) {
    return own({"--before", saying(before), "--after", saying(after)});
  };
  EXPECT_EQ(gate("wrong", "right").status, 0);
  const Finished same = gate("wrong", "wrong");
  EXPECT_EQ(same.status, 0) << same.out;
  EXPECT_THAT(same.out, HasSubstr("perf 6.12 (after) has no new failure"));
  EXPECT_TRUE(std::filesystem::is_empty(kept()));
  EXPECT_EQ(gate("right", "wrong").status, 1);
  const Finished other = gate("wrong", "worse");
  EXPECT_EQ(other.status, 1);
  EXPECT_THAT(other.out, HasSubstr("fails in a new way: it says worse"));
}

TEST_F(OwnChecks, PathsAreNoPartOfASymptom) {
  script("own/own-paths.sh", "echo \"symptom: $PERF left no $PWD/counts\"; exit 1");
  EXPECT_EQ(own({"--before", saying("one"), "--after", saying("two"), "--skip", "*-word"}).status,
            0);
}

TEST_F(OwnChecks, ABeforeThatCannotStartIsBadInput) {
  const Finished refused =
      own({"--before", script("old", "echo no libelf >&2; exit 127"), "--after", saying("right")});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("does not run: `no libelf`"));
}

TEST_F(OwnChecks, AReproducerTakesARelativePerf) {
  Check check = outcome_of("\"$PERF\" stat; exit 1", saying("wrong"));
  saying("other");
  check.reproduce = "cd " + shell_words({folder.path()}) + "; PERF=./other\n" + check.reproduce;
  EXPECT_EQ(reproduce(check).out, "other\nstatus 1\n");
}

TEST(CheckGate, AStatusThatIsOftenLostShowsBesideTheKnownLoss) {
  const CheckBench bench;
  const std::string known = "case $* in *-I*|version*) exit 0;; esac; for last; do :; done\n";
  const std::string old = bench.script("old", known + "exec sh -c \"$last\"");
  const std::string racy = bench.script(
      "new", known + "if [ -e odd ]; then rm odd; else : >odd; exec sh -c \"$last\"; fi");
  const Check check =
      bench.run({"--before", old, "--after", racy, "--only", "exit-status"}).checks.at(1);
  if (check.result == Result::kSkip) return skip_or_fail(check.detail);
  EXPECT_TRUE(is_new_failure(check)) << check.detail;
}

TEST_F(OwnChecks, ABaselineAndAWrittenListKnowAFailureByItsSymptom) {
  const std::string baseline = folder / "run.json";
  const std::string list = folder / "list.csv";
  EXPECT_EQ(own({"--perf", saying("wrong"), "--json", baseline, "--write-known", list}).status, 1);
  EXPECT_EQ(schema_errors(read_file(baseline, kMebibyte)), "");
  for (const auto& [option, file] : {std::pair{"--baseline", baseline}, {"--known", list}}) {
    EXPECT_EQ(own({"--perf", saying("wrong"), option, file}).status, 0) << option;
    EXPECT_EQ(own({"--perf", saying("worse"), option, file}).status, 1) << option;
    EXPECT_EQ(own({"--perf", saying("worse"), option, file, "--skip", "*-word"}).status, 0);
  }
  EXPECT_THAT(own({"--perf", saying("right"), "--known", list}).out,
              HasSubstr("perf 6.12 no longer fails so: own-word."));
}

TEST_F(OwnChecks, AreListedAndMayNotTakeAnotherChecksName) {
  write_file(folder / "own/own-draft.sh", "exit 1");
  EXPECT_THAT(own({"--list"}).out, HasSubstr("It says right."));
  EXPECT_THAT(own({"--perf", saying("right")}).out, HasSubstr("own-draft.sh is not executable"));
  for (const auto& [name, body, cause] :
       {std::array{"exit-status", "exit 0", "another check named 'exit-status'"},
        {"own-dos", "exit 0\r", "Windows line ends"},
        {"own-far", "# machine: nosuch\nexit 0", "own-far.sh: machine: "}}) {
    const std::string path = script("own/" + std::string(name) + ".sh", body);
    const Finished refused = own({"--self"});
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr(cause));
    std::filesystem::remove(path);
  }
}

TEST_F(OwnChecks, EndAsTheirStatusAndNeedsSay) {
  using enum Result;
  for (const auto& [body, result, detail] :
       std::vector<std::tuple<std::string, Result, std::string>>{
           {"\"$WORKLOAD\" write file text && cat file", kPass, "text"},
           {"echo no PMU; exit 77", kSkip, "no PMU"},
           {"# needs: sh, no-such-program\nexit 1", kSkip, "no-such-program is not installed"},
           {"# needs: Alone\nexit 1\n# needs: no-such-program", kFail,
            "the script exited with 1"}}) {
    const Check check = outcome_of(body);
    EXPECT_EQ(std::pair(check.result, check.detail), std::pair(result, detail));
  }
  EXPECT_EQ(outcome_of("no-such-command").cause, Check::Cause::kBroken);
  EXPECT_EQ(outcome_of("echo symptom: 3 rows; echo bye; exit 1").symptoms.at(0).name, "3 rows");
}

TEST_F(OwnChecks, RunPerfOnTheirMachineAndSoDoTheirReproducers) {
  const Check check =
      outcome_of("# machine: 37\n\"$PERF\" /sys/devices/system/cpu/online; exit 1", "cat");
  if (check.result == Result::kSkip) return skip_or_fail(check.detail);
  EXPECT_EQ(check.detail, "0-36");
  EXPECT_EQ(check.on, Place::kSim);
  EXPECT_EQ(reproduce(check).out, "0-36\nstatus 1\n");
}

TEST_F(OwnChecks, RunAtOnceUnlessOneMustBeAlone) {
  const std::string pipe = folder / "pipe";
  ASSERT_TRUE(run_command({.arguments = {"mkfifo", pipe}}).ok());
  script("own/own-reads.sh", "cat " + pipe);
  script("own/own-writes.sh", "echo >" + pipe);
  EXPECT_EQ(own({"--perf", saying("right")}).status, 0);
  script("own/own-writes.sh", "# needs: alone\necho >" + pipe);
  EXPECT_EQ(own({"--perf", saying("right"), "--timeout", "0.3"}).status, 1);
}

TEST_F(OwnChecks, TheRunFileHasEachBinarysPathAndBuildId) {
  SKIP_WITHOUT_PROGRAM("readelf");
  const std::string program = find_program("true").value();
  const auto binaries =
      run_of(own({"--perf", program, "--perf", saying("right"), "--json", "-"})).binaries;
  EXPECT_EQ(binaries.at(0).path, program);
  EXPECT_THAT(run_command({.arguments = {"readelf", "-n", program}}).out,
              HasSubstr(": " + binaries.at(0).build_id + "\n"));
  EXPECT_GE(binaries.at(0).build_id.size(), 16);
  EXPECT_EQ(binaries.at(1).build_id, "");
}

// Each is run after the check's own files have gone.
TEST(CheckReproducer, ShowsThePlantedDefectAgain) {
  SKIP_WITHOUT_PROGRAM("perf");
  SKIP_WITHOUT_CPU_WIDE(2);
  for (const auto& [name, shown] : std::map<std::string, std::string>{
           {"inherit-children", "^5[0-9]{3},,page-faults.*\n5[0-9]{3},,page-faults"},
           {"json-locale", "100,00"},
           {"inject-id-index", "ID_INDEX"},
           {"unknown-event", "status 0"}}) {
    const CheckBench bench;
    const Check check = bench.run({"--perf", bench.planted(name), "--only", name}).checks.at(0);
    std::filesystem::remove_all(bench.kept());
    EXPECT_THAT(check.reproduce, testing::Not(HasSubstr(bench.kept())));
    EXPECT_LE(std::ranges::count(check.reproduce, '\n'), 12) << check.reproduce;
    const Finished again = bench.reproduce(check);
    EXPECT_THAT(again.out + again.err, testing::ContainsRegex(shown)) << check.reproduce;
  }
}

// A console block of the manual: its commands, and patterns for the lines that they print.
struct ShownDefect {
  std::string commands;
  std::vector<std::string> lines;
};

std::vector<ShownDefect> documented_defects() {
  const std::string page = read_file(source_path("docs/perf-defects.md"), kMebibyte);
  std::vector<ShownDefect> defects;
  bool in_block = false;
  for (const std::string_view line : split(page, '\n')) {
    if (line.starts_with("```")) {
      in_block = line == "```console";
      if (in_block) defects.emplace_back();
    } else if (in_block && line.starts_with("$ ")) {
      defects.back().commands.append(line.substr(2)) += '\n';
    } else if (in_block) {
      std::string& pattern = defects.back().lines.emplace_back();
      for (const char letter : line) pattern += letter == '[' ? "\\[" : std::string(1, letter);
      for (std::size_t at = 0; (at = pattern.find("…")) != std::string::npos;) {
        pattern.replace(at, std::string_view("…").size(), "*");
      }
    }
  }
  return defects;
}

TEST(CheckReproducer, EachDocumentedDefectShowsInTheNewestPerf) {
  SKIP_WITHOUT_PERF("7.3");
  SKIP_WITHOUT_CPU_WIDE(2);
  const ScratchFolder folder;
  std::filesystem::create_symlink(fetched_perf("7.3"), folder / "perf");
  std::filesystem::create_symlink(perfrig_program(), folder / "perfrig");
  const std::vector<ShownDefect> defects = documented_defects();
  EXPECT_GE(defects.size(), 10);
  for (const auto& [commands, lines] : defects) {
    const Finished shown =
        run_command({.arguments = {"sh", "-c", "exec 2>&1; PATH=$PWD:$PATH\n" + commands},
                     .environment = {{"HOME", folder.path()}, {"LC_ALL", "C"}},
                     .directory = folder.path(),
                     .before_exec = keep_mounts_private});
    for (const std::string& pattern : lines) {
      const bool found = std::ranges::any_of(split(shown.out, '\n'), [&](std::string_view line) {
        return ::fnmatch(pattern.c_str(), std::string(trim(line)).c_str(), 0) == 0;
      });
      EXPECT_TRUE(found) << commands << "lacks " << pattern << " in\n" << shown.out.substr(0, 2000);
    }
  }
}

TEST_F(OwnChecks, TheManualsExamplePassesAndCanFail) {
  SKIP_WITHOUT_PROGRAM("perf");
  EXPECT_THAT(read_file(source_path("docs/checking-perf.md"), kMebibyte),
              HasSubstr(read_file(source_path("example/checks/socket-rows.sh"), kMebibyte)));
  const auto rows = run({"--perf", "perf", "--perf", saying("nothing"), "--checks",
                         source_path("example/checks"), "--only", "socket-rows"})
                        .checks;
  if (rows.at(0).result == Result::kSkip) return skip_or_fail(rows.at(0).detail);
  EXPECT_EQ(rows.at(0).result, Result::kPass);
  EXPECT_EQ(rows.at(1).result, Result::kFail);
}

TEST(CheckReproducer, PreparingReplacesNoFile) {
  const ScratchFolder folder;
  write_file(folder / "workload", "mine");
  EXPECT_EQ(run_command({.arguments = {perfrig_program(), "check", "--prepare"},
                         .directory = folder.path()})
                .status,
            2);
  EXPECT_EQ(read_file(folder / "workload", kMebibyte), "mine");
}

}  // namespace
}  // namespace perfrig::harness
