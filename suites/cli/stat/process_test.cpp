#include <csignal>

#include "harness/system/files.h"
#include "perfrig/support/file.h"
#include "suites/cli/stat/driver.h"
#include "suites/support/skips.h"

namespace perfrig::harness {
namespace {

using testing::HasSubstr;

class StatProcess : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_COUNTING(); }

  ScratchFolder scratch;
};

TEST_F(StatProcess, Exit7Gives7In200Of200Runs) {
  const Finished all = run_stat_script(
      "for i in $(seq 100); do for o in -i -I1000; do stat $o -e cs sh -c 'exit 7'; echo $?; done; "
      "done | grep -cx 7");
  EXPECT_EQ(all.out, "200\n");
}

TEST_F(StatProcess, StatusComesBackHoweverTheRunEnds) {
  const std::vector<std::pair<std::string, int>> cases{
      {"stat sh -c 'kill -SEGV $$'", 139},
      {"stat -r 3 sh -c 'exit 7'", 7},
      {"stat -D 5000 sh -c 'exit 7'", 7},
      {"stat -I 10 --interval-count 1 sh -c 'sleep 0.2; exit 7'", 7},
      {"trap '' CHLD; exec $0 stat sh -c 'exit 7'", 7},
      {"stat --timeout 10 sleep 50", 143},
      {"stat no-such-program", 127},
      {"stat /dev/null", 126},
      {"stat -e nonsense true", 2},
      {"stat --help | grep -q Example", 0}};
  for (const auto& [script, status] : cases) {
    EXPECT_EQ(run_stat_script("ulimit -c 0; " + script).status, status) << script;
  }
}

TEST_F(StatProcess, EveryRunsWorkloadKeepsTheCallersState) {
  SKIP_WITHOUT_CPU_WIDE(2);
  const std::string show =
      "grep -hE '^(Sig(Blk|Ign)|Cpus_allowed:|Max open)' /proc/self/status /proc/self/limits";
  const std::string before =
      "ulimit -Sn 32; trap '' HUP; taskset -cp $(taskset -cp $$ | grep -oE '[0-9]+$') $$ >&2; ";
  const std::string events = " -a -r 2 -e $(yes cs | head -40 | paste -sd,) ";
  for (const std::string& command : {show, std::string("ls /proc/self/fd")}) {
    const std::string plain = run_stat_script(before + command).out;
    for (const char* strategy : {"adaptive", "affinity", "workers"}) {
      const std::string counted = join({"stat --strategy", strategy, events, command}, " ");
      EXPECT_EQ(run_stat_script(before + counted).out, plain + plain) << strategy;
    }
  }
}

TEST_F(StatProcess, InterruptPrintsTheCountsSoFarAndEndsTheWorkload) {
  for (const char* options : {"-i", "-r 3", "-r 0", "-I 50000"}) {
    const Finished run = run_stat_script(std::string("stat -x, -e page-faults ") + options +
                                         " sh -c 'kill -TERM $PPID; exec sleep 50'");
    EXPECT_EQ(run.status, 143) << options;
    ASSERT_EQ(stat_rows(run.err).size(), 1) << options << run.err;
    EXPECT_GT(stat_number(run.err), 0) << options;
  }
}

TEST_F(StatProcess, CtrlCEndsACountWithoutAWorkload) {
  const std::string file = scratch / "counts";
  const Finished run =
      run_stat_script("$0 stat -x, -e duration_time -p $$ -I 10 --summary -o " + file +
                      " & until [ -s " + file + " ]; do sleep 0.01; done; kill -INT $!; wait $!");
  EXPECT_EQ(run.status, 130);
  EXPECT_EQ(stat_rows(read_file(file, kMebibyte)).back().at(0), "summary");
}

TEST_F(StatProcess, IntervalsAddUpToTheSummary) {
  const Finished run = run_stat_script(
      "stat -x, -e page-faults -I 20 --summary sh -c 'for i in 1 2 3 4 5; do sleep 0.02; done'");
  const auto rows = stat_rows(run.err);
  ASSERT_GE(rows.size(), 3) << run.err;
  double sum = 0;
  for (std::size_t row = 0; row + 1 < rows.size(); ++row) {
    sum += parse_number<double>(rows[row].at(1)).value_or(0);
  }
  EXPECT_EQ(stat_number(run.err, rows.size() - 1, 1), sum);
}

TEST_F(StatProcess, DelayAndNoInheritLeaveWorkOut) {
  const auto faults = [](const std::string& options) {
    return run_stat_script("stat -x, -e page-faults,duration_time " + options +
                           " sh -c 'for i in 1 2 3 4 5 6 7 8 9; do /bin/true; done; :'")
        .err;
  };
  EXPECT_GT(stat_number(faults("")), 2 * stat_number(faults("--no-inherit")));
  EXPECT_THAT(
      stat_rows(faults("-D 20000")),
      testing::AllOf(testing::SizeIs(2), testing::Each(testing::Contains("<not counted>"))));
  const Finished delayed = run_stat_script("stat -x, -e duration_time -D 300 --timeout 1 sleep 9");
  EXPECT_LT(stat_number(delayed.err) + 300e6, static_cast<double>(delayed.wall.count()));
}

TEST_F(StatProcess, CpuTimesAreThoseOfWhatIsCounted) {
  const std::string spin = "sh -c 'ulimit -t 9; while :; do :; done'";
  const std::string count = "stat -x, -e task-clock,user_time,system_time ";
  const std::string attached = spin + " & trap 'kill $!' EXIT; " + count + "--timeout 300 ";
  for (const std::string& script :
       {count + "sh -c 'i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done'", attached + "-p $!",
        attached + "-t $!"}) {
    const std::string csv = run_stat_script(script).err;
    const double clock = stat_number(csv);
    EXPECT_NEAR((stat_number(csv, 1) + stat_number(csv, 2)) / 1e6, clock, 40 + clock / 2) << csv;
  }
}

TEST_F(StatProcess, AttachedCountEndsWithItsProcessAndNamesItsThreads) {
  const std::string odd = scratch / "a\"b) c";
  const Finished run = run_stat_script(
      "cp $(command -v sleep) '" + odd + "'; '" + odd +
      "' 1 & until grep -q '^a' /proc/$!/comm; do :; done; stat -j --per-thread -e cs -p $!");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.err, HasSubstr(R"({"thread" : "a\"b) c-)"));
}

TEST_F(StatProcess, AllThreadsLeavesOutThoseThatSlept) {
  SKIP_WITHOUT_CPU_WIDE(1);
  const Finished run = run_stat_script("stat -x, -a --per-thread -e task-clock --timeout 20");
  if (run.status == 77) return skip_or_fail(run.err);
  EXPECT_THAT(run.err, HasSubstr("perfrig-"));
  EXPECT_THAT(run.err, testing::Not(HasSubstr("<not counted>")));
  const Finished table =
      run_stat_script("stat -x, -a --per-thread --metric-only -e task-clock --timeout 20");
  EXPECT_THAT(table.err, HasSubstr("perfrig-"));
  EXPECT_THAT(table.err, testing::Not(HasSubstr(",nan,")));
}

TEST_F(StatProcess, OutputIsReplacedOrAppendedTo) {
  const std::string count = "stat -x, -e cs -o " + scratch / "counts";
  const Finished run = run_stat_script(count + " -e cs,cs true; " + count + " true; " + count +
                                       " --append true; stat -x, -e cs --log-fd 1 true");
  EXPECT_EQ(stat_rows(read_file(scratch / "counts", kMebibyte)).size(), 2);
  EXPECT_EQ(stat_rows(run.out).size(), 1);
}

TEST_F(StatProcess, FailedWriteIsAnErrorAndEndsTheWorkload) {
  const Finished full = run_stat_script("stat -e cs -I 10 -o /dev/full sleep 50");
  EXPECT_EQ(full.status, 3);
  EXPECT_THAT(full.err, HasSubstr("cannot write /dev/full"));
  EXPECT_EQ(
      run_stat_script("set -o pipefail; stat -e cs -I 10 --log-fd 1 sleep 50 | head -1").status,
      128 + SIGPIPE);
}

TEST_F(StatProcess, CountsThatDoNotFitLeaveTheOldFile) {
  write_file(scratch / "counts", "good");
  const std::string events = join(std::vector<std::string>(100, "cs"), ",");
  // A coverage build would hit the limit again when it writes its own counts at exit.
  const Finished run = run_stat_script("ulimit -f 1; GCOV_PREFIX=/dev/null stat -e " + events +
                                       " -o " + scratch / "counts" + " true");
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.err, HasSubstr("counts: File too large"));
  EXPECT_EQ(read_file(scratch / "counts", kMebibyte), "good");
}

TEST_F(StatProcess, NoteKeepsCsvAndJsonWellFormed) {
  EXPECT_THAT(run_stat_script("stat -a -p $$ -x, -e cs true").err,
              testing::StartsWith("# perfrig: -p and -t"));
  EXPECT_THAT(run_stat_script("stat -a -p $$ -j -e cs true").err,
              testing::StartsWith(R"({"note" : "-p and -t)"));
}

}  // namespace
}  // namespace perfrig::harness
