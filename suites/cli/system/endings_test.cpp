// What the program leaves behind, and says, when it is killed or runs out of memory.
#include <fmt/format.h>

#include "suites/support/track_fixture.h"

namespace perfrig::harness {
namespace {

using ::testing::HasSubstr;

using Endings = Track;

// `./tree` leaves three processes: its child, one in a session of its own with no environment, and
// an orphan. `alive` counts those that have not ended.
constexpr const char* kProcessTree = R"script(
cat >tree <<'END'
#!/bin/sh
sleep 100 & echo $! >>pids
setsid env -i sleep 100 & echo $! >>pids
(setsid sleep 100 & echo $! >>pids)
touch ready
[ "$1" = leave ] || wait
END
chmod +x tree
soon() { for _ in $(seq 600); do "$@" && return; sleep 0.05; done; return 1; }
alive() { for pid in $(cat pids); do grep -s '^State:.[^ZX]' /proc/$pid/status; done | wc -l; }
none_alive() { [ "$(alive)" = 0 ]; }
# Prints how many live before and after the job, which is a group of its own, gets SIGKILL.
kill_job() {
  set -m; "$@" >/dev/null & job=$!
  soon test -e ready; alive; kill -KILL -- ${group-}$job; soon none_alive; alive
}
)script";

TEST_F(Endings, AllDescendantsDieWithAKilledPerfrig) {
  for (const char* job :
       {R"(kill_job "$0" compare --gate time --before ./tree --after ./tree)",
        R"(group=- kill_job "$0" compare --gate time --before ./tree --after ./tree)",
        R"(kill_job "$0" stat -e duration_time -- ./tree)",
        R"(kill_job "$0" stat -e duration_time -- "$0" stat -e duration_time -- ./tree)"}) {
    EXPECT_EQ(shell(fmt::format("rm -f pids ready{}{}", kProcessTree, job)).out, "3\n0\n") << job;
  }
}

TEST_F(Endings, WhatACommandLeftBehindDiesAtTheExitUnlessStatRanIt) {
  const std::string tree = std::string("rm -f pids") + kProcessTree;
  EXPECT_EQ(shell(tree + R"("$0" compare --before "sh -c './tree leave; exit 1'" --after true
                            wc -l <pids; soon none_alive; alive)")
                .out,
            "3\n0\n");
  EXPECT_EQ(shell(tree + R"("$0" stat -e duration_time ./tree leave
                            sleep 0.2; alive; kill $(cat pids))")
                .out,
            "3\n");
}

TEST_F(Endings, AKilledCaptureLeavesNoMachineAndCanBeRepeated) {
  const Finished killed = shell(R"sh(
    "$0" machine generate out/ --cores 4096 & job=$!
    until [ -e out/.perfrig-*/tree/devices/system/cpu/cpu1 ] || [ -e out/sys ]; do sleep 0.01; done
    kill -KILL $job; wait
    for left in $(find out -maxdepth 2); do "$0" machine show $left >/dev/null; echo $?; done
    "$0" machine generate out/ && "$0" machine show out >/dev/null; echo $?)sh");
  EXPECT_EQ(killed.out, "2\n2\n2\n0\n") << killed.err;
  EXPECT_THAT(killed.err, HasSubstr("the capture was cut short"));
}

TEST_F(Endings, ACaptureThatCannotBeWrittenWholeLeavesTheOldFile) {
  for (const std::string file : {"m.snapshot", "m.tar"}) {
    write_file(folder / file, "old");
    const std::string script = R"(ulimit -f 8; GCOV_PREFIX=/dev/null "$0" machine generate )";
    EXPECT_EQ(shell(script + file + " --cores 256").status, 3);
    EXPECT_EQ(content(file), "old");
  }
}

TEST_F(Endings, RunningOutOfMemoryNamesWhatWasTooLarge) {
  const std::string limited = R"(ulimit -d 30000; "$0" )";
  if (!PERFRIG_RELEASE_BUILD && !shell(limited + "--version").ok()) {
    GTEST_SKIP() << "a sanitizer needs more memory to start";
  }
  const Finished made = shell(R"(
    { echo '{"format": "perfrig-run", "version": 1, "x": ['
      yes '[],' | head -1400000; echo '[]]}'; } >run.json
    { echo date,series,value; seq -f '2026-03-04,%.0f,1' 190000; } >many.csv
    truncate -s 300M large.csv
    printf 'perfrig-snapshot 1\n[devices/system/cpu/cpu{0-60000}]\na=1\nb=1\nc=1\nd=1\nend' >machine
    { echo date,series,value; seq -f '2026-03-04,a,%.0f' 8000; } >long.csv
    "$0" track add long.csv --prefix $(printf %09000d 0))");
  ASSERT_EQ(made.status, 0) << made.err;
  for (const auto& [arguments, named] : std::map<std::string, std::string>{
           {"report run.json", "reading the run file run.json"},
           {"track add many.csv", "reading many.csv"},
           {"track add large.csv", "reading large.csv"},
           {"track export", "working on the history perfrig-history.db"},
           {"machine show machine", "reading the snapshot machine"},
           {"machine generate big --cores 16384", "generating a machine of 16384 CPUs"}}) {
    const Finished failed = shell(limited + arguments);
    EXPECT_EQ(failed.status, 3) << arguments;
    EXPECT_THAT(failed.err, HasSubstr("out of memory while " + named));
  }
}

}  // namespace
}  // namespace perfrig::harness
