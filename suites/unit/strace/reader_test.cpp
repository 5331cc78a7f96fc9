#include "harness/compare/probes/strace_log.h"
#include "harness/compare/probes/strace_table.h"
#include "perfrig/support/error.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(StraceLog, SplitsArgumentsAtTheOutermostCommas) {
  const StraceLog log = parse_strace_log(
      R"log(41    write(1, "a, \"b\") = 9\\"..., 40) = 40
41    poll([{fd=3, events=POLLIN}, {fd=4, events=POLLIN}], 2, -1) = 1 ([{fd=3, revents=POLLIN}])
41    openat(AT_FDCWD, "/x", O_RDONLY) = -1 ENOENT (No such file or directory)
41    brk(NULL)                         = 0x55d0
41    umask(077)                        = 022
41    getpid()                          = 41
)log");
  ASSERT_EQ(log.calls.size(), 6);
  EXPECT_EQ(log.calls[0].pid, 41);
  EXPECT_THAT(log.calls[0].arguments, ElementsAre("1", R"("a, \"b\") = 9\\"...)", "40"));
  EXPECT_EQ(log.calls[0].result, 40);
  EXPECT_EQ(log.calls[1].arguments.size(), 3);
  EXPECT_EQ(log.calls[2].error, "ENOENT");
  EXPECT_FALSE(log.calls[2].succeeded());
  EXPECT_EQ(log.calls[3].result, 0x55d0);
  EXPECT_EQ(log.calls[4].result, 022);
  EXPECT_TRUE(log.calls[5].arguments.empty());
}

TEST(StraceLog, JoinsUnfinishedAndResumedCalls) {
  const StraceLog log = parse_strace_log(R"(1 read(3,  <unfinished ...>
2 close(7 <unfinished ...>
1 <... read resumed>"ab", 8) = 2
2 <... close resumed> )      = 0
)");
  ASSERT_EQ(log.calls.size(), 2);
  EXPECT_THAT(log.calls[0].arguments, ElementsAre("3", "\"ab\"", "8"));
  EXPECT_EQ(log.calls[0].result, 2);
  EXPECT_EQ(log.calls[0].last_line, 3);
  EXPECT_THAT(log.calls[1].arguments, ElementsAre("7"));
  EXPECT_TRUE(log.calls[1].succeeded());
}

TEST(StraceLog, TakesSignalsExitsAndCallsThatNeverReturn) {
  const StraceLog log = parse_strace_log(R"(1 wait4(-1,  <unfinished ...>
2 read(0,  <unfinished ...>
3 futex(0x10, FUTEX_WAIT, 0 <unfinished ...>
1 <... wait4 resumed>0x7ffc, 0, NULL) = ? ERESTARTSYS (To be restarted if SA_RESTART is set)
1 --- SIGALRM {si_signo=SIGALRM, si_code=SI_KERNEL} ---
1 --- stopped by SIGSTOP ---
2 <... read resumed> <unfinished ...>) = ?
2 +++ killed by SIGSEGV (core dumped) +++
1 exit_group(7) = ?
1 +++ exited with 7 +++
)");
  ASSERT_EQ(log.calls.size(), 4);
  EXPECT_THAT(log.calls[1].arguments, ElementsAre("0"));
  EXPECT_EQ(log.calls[2].arguments.size(), 3);
  EXPECT_EQ(count_calls(log), (SyscallCounts{{"wait4", 1}}));
}

TEST(StraceLog, FollowsAThreadsExecveToItsLeader) {
  const StraceLog log = parse_strace_log(R"(1 pause( <unfinished ...>
2 execve("/bin/true", ["true"], 0x1 /* 2 vars */ <pid changed to 1 ...>
1 +++ superseded by execve in pid 2 +++
1 <... execve resumed>) = 0
)");
  EXPECT_EQ(count_calls(log), (SyscallCounts{{"execve", 1}}));
}

TEST(StraceLog, ALogCutAnywhereGainsNoCall) {
  const std::string text =
      "1 read(3, \"a\\\"\" <unfinished ...>\n2 +++ exited with 0 +++\n"
      "1 <... read resumed>, {a=[1]}) = -1 EIO (x)\n";
  for (std::size_t size = 0; size <= text.size(); ++size) {
    EXPECT_LE(parse_strace_log(text.substr(0, size)).calls.size(), 1);
    EXPECT_LE(parse_strace_log(text.substr(size)).calls.size(), 1);
  }
}

const std::string kTableHead = R"(% time     seconds  usecs/call     calls    errors syscall
------ ----------- ----------- --------- --------- ----------------
 60.00    0.000600          10        60           read
 40,00    0,000400         100 4000000000        2 openat
------ ----------- ----------- --------- --------- ----------------
)";
const std::string kOldTotal = "100.00    0.001000            4000000060         2 total\n";
const std::string kNewTotal = "100.00    0.001000          15 4000000060        2 total\n";

TEST(StraceTable, OldAndNewLayoutsAgree) {
  for (const std::string& total : {kOldTotal, kNewTotal}) {
    const SyscallCounts table =
        parse_strace_table(("the command's output\n" + kTableHead).append(total));
    EXPECT_EQ(table, (SyscallCounts{{"read", 60}, {"openat", 4'000'000'000}}));
  }
}

TEST(StraceTable, TotalsWithoutErrorsAreNotMisread) {
  for (const char* total :
       {"100.00 0.1 5 total", "100.00 0.1 20 5 total", "100.00 0.1 5 0 total"}) {
    const std::string text =
        "% time seconds usecs/call calls errors syscall\n100.00 0.1 20 5 read\n";
    EXPECT_EQ(parse_strace_table(text + total).at("read"), 5);
  }
}

TEST(StraceTable, AddsUpTheTablesOfBothWordSizes) {
  const std::string one = kTableHead + kNewTotal;
  EXPECT_EQ(
      parse_strace_table(one + "System call usage summary for 32 bit mode:\n" + one).at("read"),
      120);
}

TEST(StraceTable, TakesChosenColumns) {
  EXPECT_EQ(parse_strace_table("syscall calls\n------- -----\nread 3\ntotal 3\n").at("read"), 3);
}

TEST(StraceTable, RefusesWhatIsNotAWholeTable) {
  const auto message = [](const std::string& text) {
    return message_of<InputError>([&] { parse_strace_table(text); });
  };
  EXPECT_THAT(message(""), HasSubstr("no whole table"));
  EXPECT_THAT(message(kTableHead), HasSubstr("no whole table"));
  EXPECT_THAT(message(kTableHead + "what is this\n"), HasSubstr("bad row: 'what is this'"));
  EXPECT_THAT(message(kTableHead + "100.00 0.1 1 7 2 total\n"), HasSubstr("have 4000000060 calls"));
}

}  // namespace
}  // namespace perfrig::harness
