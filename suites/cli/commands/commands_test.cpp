// `perfrig compare --before --after`, as users run it. Tests gate on counts, or on times that
// differ manyfold, so that they pass on a busy machine.
#include <algorithm>
#include <filesystem>

#include "harness/compare/probes/strace.h"
#include "harness/results/run_file.h"
#include "harness/system/files.h"
#include "perfrig/kernel/kernel.h"
#include "perfrig/support/file.h"
#include "suites/support/runs.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::HasSubstr;

Finished compare_two(const std::string& before, const std::string& after,
                     std::vector<std::string> options = {}) {
  options.insert(options.begin(), {"compare", "--before", before, "--after", after});
  return run_perfrig(options);
}

double value_in(const Run& run, const std::string& subject, const std::string& metric) {
  for (const Measurement& row : run.measurements) {
    if (row.key.subject == subject && name(row.key.metric) == metric) return row.value;
  }
  throw std::runtime_error("no measurement of " + subject + " " + metric);
}

Verdict verdict_in(const Run& run, const std::string& metric) {
  for (const Verdict& verdict : run.verdicts) {
    if (name(verdict.key.metric) == metric) return verdict;
  }
  throw std::runtime_error("no verdict on " + metric);
}

CpuMap cpus_of_this_test() {
  CpuMap allowed;
  linux_kernel().get_affinity(allowed);
  return allowed;
}

class TracedCommands : public testing::Test {
 protected:
  void SetUp() override {
    if (const auto why = why_no_strace()) GTEST_SKIP() << *why;
  }
};

TEST_F(TracedCommands, AGateOnOneCallSeesNoOther) {
  const auto gate = [](const char* call) {
    return compare_two("true", "cat /dev/null",
                       {"--gate", call, "--pairs", "1", "--budget", "120"});
  };
  EXPECT_EQ(gate("syscalls:read").status, 1);
  EXPECT_EQ(gate("execve").status, 0);
  const Finished unmade = gate("syscalls:mount");
  EXPECT_EQ(unmade.status, 77);
  EXPECT_THAT(unmade.out, HasSubstr("neither command made that call"));
}

TEST_F(TracedCommands, OneExtraSyscallInAChildRegresses) {
  const Finished finished = compare_two("sh -c '(echo); :'", "sh -c '(echo; echo); :'",
                                        {"--gate", "syscalls", "--json", "-"});
  EXPECT_EQ(finished.status, 1);
  EXPECT_EQ(schema_errors(finished.out), "");
  const harness::Run run = run_of(finished);
  EXPECT_EQ(value_in(run, "after", "syscalls:write"), 2);
  EXPECT_EQ(verdict_in(run, "syscalls:write").outcome, Outcome::kRegressed);
  EXPECT_EQ(verdict_in(run, "syscalls").against, "before");
  EXPECT_FALSE(verdict_in(run, "time_ns").gate);
}

TEST_F(TracedCommands, EqualAndFewerSyscallsPass) {
  const Finished equal = compare_two("true", "true", {"--gate", "Syscalls"});
  EXPECT_EQ(equal.status, 0);
  EXPECT_THAT(equal.out, HasSubstr("Unchanged (host"));
  const Finished fewer =
      compare_two("sh -c 'echo; echo'", "sh -c echo", {"--gate", "syscalls", "--verbose"});
  EXPECT_EQ(fewer.status, 0);
  EXPECT_THAT(fewer.out, testing::ContainsRegex("write +2 +1 +-1 +steady"));
}

TEST_F(TracedCommands, VariablesReachTheCommandTracedOrNot) {
  const std::string command = "A='x y' sh -c 'test \"$A\" = \"x y\"'";
  EXPECT_EQ(compare_two(command, command, {"--gate", "syscalls"}).status, 0);
}

TEST_F(TracedCommands, AnAssignedPathChoosesTheProgram) {
  const ScratchFolder folder;
  std::filesystem::create_symlink(find_program("sh").value(), folder / "true");
  const std::string path = "PATH=" + shell_words({"/nowhere:" + folder.path()});
  const Finished finished =
      compare_two("true", path + " true -c 'echo; echo'", {"--gate", "syscalls", "--json", "-"});
  EXPECT_EQ(value_in(run_of(finished), "after", "syscalls:write"), 2);
  EXPECT_EQ(compare_two("true", path + " true -c 'exit 4'", {"--gate", "time"}).status, 3);

  const Finished absent = compare_two("true", "PATH=/nowhere true");
  EXPECT_EQ(absent.status, 2);
  EXPECT_THAT(absent.err, HasSubstr("not in PATH=/nowhere"));
}

TEST_F(TracedCommands, TheAwayGateAloneDoesNotPassWithoutPerfEvents) {
  const Finished finished = compare_two("true", "true", {"--gate", "away"});
  EXPECT_EQ(finished.status, 77);
  EXPECT_THAT(finished.out, HasSubstr("neither command opened a perf event"));
}

TEST_F(TracedCommands, CountsOperationsAwayFromTheirCpu) {
  SKIP_WITHOUT_CPU_WIDE(2);
  const std::string stat =
      shell_words({perfrig_program()}) + " stat -C {cpus} -e cs,faults --strategy ";
  const Finished finished = compare_two(
      stat + "affinity true", stat + "naive true",
      {"--cpus", "2", "--gate", "away", "--pairs", "1", "--budget", "200", "--json", "-"});
  EXPECT_EQ(finished.status, 1);
  const harness::Run run = run_of(finished);
  EXPECT_EQ(value_in(run, "before", "away_operations"), 0);
  EXPECT_GE(value_in(run, "after", "away_operations"), 2 * 2 * 4);
  EXPECT_EQ(verdict_in(run, "away_operations").outcome, Outcome::kRegressed);
}

TEST(Commands, AMuchSlowerCommandRegressesInEveryReport) {
  const ScratchFolder folder;
  const Finished finished = compare_two("true '<b>'", "sleep 0.05",
                                        {"--gate", "time", "--seed", "7", "--out", folder.path()});
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.out, HasSubstr("wall time from"));
  const harness::Run run = load_run(folder / "run.json");
  EXPECT_EQ(run.context.seed, 7);
  EXPECT_GT(verdict_in(run, "time_ns").interval.value()[0], 1.02);
  const std::string page = read_file(folder / "report.html", kMebibyte);
  EXPECT_THAT(page, HasSubstr("&lt;b&gt;"));
  EXPECT_THAT(page, HasSubstr("<svg"));
}

TEST(Commands, TheThresholdIsInPercent) {
  const auto status = [](const char* threshold) {
    return compare_two("sleep 0.02", "sleep 0.06", {"--gate", "time", "--threshold", threshold})
        .status;
  };
  EXPECT_EQ(status("10"), 1);
  EXPECT_EQ(status("900"), 0);
}

TEST(Commands, TooFewPairsAreInconclusive) {
  const Finished finished = compare_two("true", "true", {"--gate", "time", "--pairs", "3"});
  EXPECT_EQ(finished.status, 77);
  EXPECT_THAT(finished.out, HasSubstr("3 pairs cannot show"));
  EXPECT_EQ(compare_two("true", "true", {"--gate", "ipis", "--pairs", "3"}).status, 77);
}

TEST(Commands, WithoutStraceTheSyscallGateIsInconclusive) {
  const Finished finished =
      run_command({.arguments = {perfrig_program(), "compare", "--before", "/bin/true", "--after",
                                 "/bin/true", "--gate", "syscalls"},
                   .environment = {{"PATH", "/nowhere"}}});
  EXPECT_EQ(finished.status, 77);
  EXPECT_THAT(finished.out, HasSubstr("strace is not installed"));
}

TEST(Commands, AFailureIsAnErrorNotASpeedUp) {
  const Finished failed = compare_two("sleep 0.01", "sh -c 'echo broken >&2; exit 4'");
  EXPECT_EQ(failed.status, 3);
  EXPECT_THAT(failed.err, HasSubstr("the --after command"));
  EXPECT_THAT(failed.err, HasSubstr("failed with status 4, so nothing was compared; if it is meant "
                                    "to, give --allow-status 4\nbroken"));
  EXPECT_THAT(compare_two("sh -c 'kill -9 $$'", "true").err, HasSubstr("killed by signal 9"));
}

TEST(Commands, AFailureInALaterRunIsAnErrorToo) {
  const ScratchFolder folder;
  const std::string once = shell_words({"mkdir", folder / "once"});
  EXPECT_EQ(compare_two("true", once, {"--gate", "time"}).status, 3);
  std::filesystem::remove(folder / "once");
  EXPECT_EQ(compare_two("true", once).status, 3);
}

TEST(Commands, NoShellRunsThem) {
  const ScratchFolder folder;
  const Finished finished =
      compare_two("true", "true > " + folder / "made", {"--gate", "time", "--pairs", "1"});
  EXPECT_FALSE(std::filesystem::exists(folder / "made"));
  EXPECT_THAT(finished.out, HasSubstr("No shell ran the --after command"));
}

TEST(Commands, EachCpuCountAndLoadGetsItsListAndItsRows) {
  const CpuMap allowed = cpus_of_this_test();
  if (allowed.size() < 2) GTEST_SKIP() << "needs two CPUs";
  const ScratchFolder folder;
  const std::string command =
      shell_words({"sh", "-c", "echo {cpus} $(nproc) >> \"$0\"", folder / "seen"});
  const harness::Run run = run_of(compare_two(
      command, "true",
      {"--cpus", "1,2", "--load", "idle,busy", "--gate", "time", "--pairs", "1", "--json", "-"}));
  const std::string seen = read_file(folder / "seen", kMebibyte);
  EXPECT_THAT(seen, testing::StartsWith(allowed.lowest(1).to_string() + " 1\n"));
  EXPECT_THAT(seen, testing::EndsWith(allowed.lowest(2).to_string() + " 2\n"));
  std::set<std::pair<int, Load>> cases;
  for (const Verdict& verdict : run.verdicts) cases.emplace(verdict.key.cpus, verdict.key.load);
  EXPECT_EQ(cases.size(), 4);
  // The four share the error rate; one alone would take 10.
  EXPECT_THAT(verdict_in(run, "time_ns").detail, HasSubstr("it takes 12"));
}

TEST(Commands, MoreCpusThanThereAreIsASkip) {
  const Finished finished =
      compare_two("true", "true", {"--cpus", std::to_string(cpus_of_this_test().size() + 1)});
  EXPECT_EQ(finished.status, 77);
  EXPECT_THAT(finished.err, HasSubstr("--on guest"));
}

TEST(Commands, BadUsageIsRefused) {
  EXPECT_EQ(run_perfrig({"compare", "--before", "true"}).status, 2);
  for (const char* after : {"", "'true", "no-such-program"}) {
    EXPECT_EQ(compare_two("true", after).status, 2) << after;
  }
  const std::vector<std::vector<std::string>> bad = {{"--budget", "0"}, {"--budget", "nan"},
                                                     {"--gate", "x"},   {"--on", "sim"},
                                                     {"--events", "4"}, {"--cpus", "0"}};
  for (const auto& options : bad)
    EXPECT_EQ(compare_two("true", "true", options).status, 2) << options[0];
}

}  // namespace
}  // namespace perfrig::harness
