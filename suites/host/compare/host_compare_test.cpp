#include "harness/compare/probes/strace.h"
#include "harness/compare/probes/strace_table.h"
#include "suites/support/figures.h"
#include "suites/support/guest_figures.h"
#include "suites/support/runs.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::HasSubstr;

Finished compare_on_two_cpus(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"compare", "--cpus", "2"});
  return run_perfrig(arguments);
}

// Under load, because a CPU that polls while idle takes its calls without an interrupt.
TEST(HostCompare, NaiveSendsThePredictedIpisAndAffinityNextToNone) {
  SKIP_WITHOUT_CPU_WIDE(2);
  if (!run_command({.arguments = {"grep", "-q", "Function call", "/proc/interrupts"}}).ok()) {
    GTEST_SKIP() << "/proc/interrupts shows no function call interrupts";
  }
  const Finished done = compare_on_two_cpus({"--events", "640", "--strategies", "naive,affinity",
                                             "--load", "busy", "--pairs", "7", "--json", "-"});
  const harness::Run run = run_of(done);
  const double naive = ipis_of(run, "naive", Place::kHost, 2, "read");
  EXPECT_EQ(ipis_of(run, "naive", Place::kSim, 2, "read"), 640);
  EXPECT_NEAR(naive, 640, 32);
  EXPECT_LE(ipis_of(run, "affinity", Place::kHost, 2, "read"), 20);
  EXPECT_EQ(schema_errors(done.out), "");
  publish_figure("naive read IPIs, host", naive);
}

TEST(HostCompare, SeamsCountsEqualStraces) {
  SKIP_WITHOUT_CPU_WIDE(2);
  if (const auto why = why_no_strace()) GTEST_SKIP() << *why;
  for (const std::string strategy : {"naive", "grouped", "affinity"}) {
    const std::vector<std::string> cell{"--on=host", "--events=20", "--group=8",
                                        "--strategies=" + strategy};
    const auto traced = [&](const char* trials) {
      Command command{.arguments = {perfrig_program(), "compare", "--cpus=2", trials}};
      command.arguments.insert(command.arguments.end(), cell.begin(), cell.end());
      return parse_strace_table(run_straced(command, StraceMode::kTable).text);
    };
    // The difference is one trial, without the program's start.
    SyscallCounts before = traced("--untimed=1");
    SyscallCounts by_strace;
    for (const auto& [call, count] : traced("--untimed=2")) {
      // The allocator asks for memory as it sees fit.
      const bool for_memory =
          call == "brk" || call == "mmap" || call == "munmap" || call == "madvise";
      if (count != before[call] && !for_memory)
        by_strace["syscalls:" + call] = count - before[call];
    }
    std::vector<std::string> arguments = cell;
    arguments.insert(arguments.end(), {"--pairs=1", "--json=-"});
    SyscallCounts by_seam;
    for (const Measurement& row : run_of(compare_on_two_cpus(arguments)).measurements) {
      if (row.key.phase == Phase::kTotal && row.key.metric.kind == Quantity::kCall) {
        by_seam[name(row.key.metric)] = static_cast<std::uint64_t>(row.value);
      }
    }
    EXPECT_EQ(by_seam["syscalls:perf_event_open"], 40);
    EXPECT_EQ(by_seam, by_strace) << strategy;
  }
}

TEST(HostCompare, ReportHasRatiosControlsAndStraceTables) {
  SKIP_WITHOUT_CPU_WIDE(2);
  if (const auto why = why_no_strace()) GTEST_SKIP() << *why;
  const Finished done =
      compare_on_two_cpus({"--events", "8", "--group", "1,4", "--load", "idle,busy", "--pairs",
                           "15", "--strace", "--html", "-"});
  EXPECT_EQ(done.status, 0) << done.err;
  for (const char* part :
       {"A/A control", "read skew", "adaptive, unmerged", "Time by phase",
        "group read needs 4 reads where naive needs 16", "strace -c of workers"}) {
    EXPECT_TRUE(done.out.find(part) != std::string::npos) << part;
  }
}

TEST(HostCompare, BreakEvenIsSoughtFromOneOperationUp) {
  SKIP_WITHOUT_CPU_WIDE(2);
  const Finished done =
      compare_on_two_cpus({"--break-even", "--load", "idle", "--pairs", "14", "--json", "-"});
  const harness::Run run = run_of(done);
  ASSERT_EQ(run.break_even.size(), 1);
  ASSERT_GE(run.verdicts.size(), 8);
  EXPECT_EQ(run.verdicts.front().key.events, 1);
  EXPECT_EQ(run.verdicts.front().against, "naive");
  EXPECT_EQ(schema_errors(done.out), "");
}

TEST(HostCompare, MoreCpusThanTheHostHasIsASkip) {
  SKIP_WITHOUT_CPU_WIDE(1);
  const Finished done = run_perfrig({"compare", "--on", "host", "--cpus", "60000"});
  EXPECT_EQ(done.status, 77);
  EXPECT_THAT(done.err, HasSubstr("--on guest or --on sim gives more"));
}

}  // namespace
}  // namespace perfrig::harness
