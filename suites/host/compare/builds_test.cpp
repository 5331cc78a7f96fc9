// Real builds, and the count of cross-CPU calls, on this machine's kernel.
#include "suites/support/builds.h"

#include "harness/compare/probes/cross_call_probe.h"
#include "perfrig/support/file.h"
#include "suites/support/skips.h"

namespace perfrig::harness {
namespace {

const Scenario kTwoCpus{Place::kHost, 2, 64};

harness::Run run_on_two_cpus(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"compare", "--cpus", "2", "--events", "64", "--json", "-"});
  return run_of(run_perfrig(arguments));
}

// An older kernel has no such tracepoint, on a machine that lacks nothing else.
void skip_without_cross_calls(const std::string& reason) {
  const Finished found =
      run_command({.arguments = {"grep", "-q", "csd_queue_cpu", "/proc/kallsyms"}});
  if (!found.ok()) GTEST_SKIP() << reason;
  skip_or_fail(reason);
}

#define SKIP_WITHOUT_CROSS_CALLS()                                                 \
  if (const CrossCallProbe probe(CrossCallProbe::Of::kThisThread); !probe.count()) \
  return skip_without_cross_calls(probe.why_not())

TEST(CrossCalls, AreThoseThatTheSimulatorPredictsForAStrategy) {
  SKIP_WITHOUT_CPU_WIDE(2);
  SKIP_WITHOUT_CROSS_CALLS();
  const std::string mounts = read_file("/proc/self/mounts", kMebibyte);
  const harness::Run run =
      run_on_two_cpus({"--on", "host", "--strategies", "naive,affinity", "--pairs", "15"});
  const RowIndex rows(run);
  EXPECT_EQ(rows.value(kTwoCpus.key({"naive"}, Phase::kRead, Quantity::kCrossCalls)), 64);
  EXPECT_EQ(rows.value(kTwoCpus.key({"affinity"}, Phase::kRead, Quantity::kCrossCalls)), 0);
  EXPECT_EQ(read_file("/proc/self/mounts", kMebibyte), mounts);
}

TEST(CrossCalls, OfACommandAreItsOwn) {
  SKIP_WITHOUT_CPU_WIDE(2);
  SKIP_WITHOUT_CROSS_CALLS();
  const std::string naive = shell_words({perfrig_program(), "compare", "--on=host", "--cpus=2",
                                         "--events=64", "--strategies=naive", "--untimed=4"});
  const harness::Run run = run_of(run_perfrig({"compare", "--before", "true", "--after", naive,
                                               "--gate", "time", "--pairs", "5", "--json", "-"}));
  std::map<std::string, double> calls;
  for (const auto& [key, value, samples] : run.measurements) {
    if (key.metric == Quantity::kCrossCalls) calls[key.subject] = value;
  }
  EXPECT_LT(calls.at(kBefore), 20);
  EXPECT_NEAR(calls.at(kAfter), 4 * 4 * 64, 256);
}

TEST(BuildsOnHost, EachPhaseHasItsCallsItsTimeAndItsCrossCalls) {
  SKIP_WITHOUT_CPU_WIDE(2);
  SKIP_WITHOUT_PROGRAM("strace");
  SKIP_WITHOUT_PERF("7.3");
  // It sleeps outside every phase.
  const ScratchFolder scratch;
  const std::string perf = wrapped_perf(scratch / "perf", fetched_perf("7.3"), "sleep 0.2", "");
  const harness::Run run =
      run_on_two_cpus({"--on", "host", "--perf", perf, "--perf",
                       fetched_perf("7.3") + " --no-affinity", "--pairs", "5"});
  const RowIndex rows(run);
  const auto figure = [&](const char* subject, Phase phase, const Quantity& metric) {
    return rows.value(kTwoCpus.key({subject}, phase, metric)).value();
  };
  for (const Phase phase : {Phase::kEnable, Phase::kRead, Phase::kDisable, Phase::kClose}) {
    EXPECT_EQ(figure("perf 7.3 --no-affinity", phase, Quantity::kSyscalls), 128);
    EXPECT_GT(figure("perf 7.3", phase, Quantity::kSyscalls), 128);
    EXPECT_GT(figure("perf 7.3", phase, Quantity::kTime), 128 * 20);
  }
  EXPECT_GT(figure("perf 7.3", Phase::kStartUp, Quantity::kTime), 200e6);
  EXPECT_LT(figure("perf 7.3", Phase::kTotal, Quantity::kTime), 200e6);
  SKIP_WITHOUT_CROSS_CALLS();
  EXPECT_EQ(figure("perf 7.3", Phase::kClose, Quantity::kCrossCalls), 0);
  EXPECT_EQ(figure("perf 7.3 --no-affinity", Phase::kClose, Quantity::kCrossCalls), 64);
}

TEST(BuildsOnHost, OneThatTheMarkerCannotEnterHasNoTimesAndPassesNoGateOnThem) {
  SKIP_WITHOUT_CPU_WIDE(2);
  SKIP_WITHOUT_PROGRAM("strace");
  SKIP_WITHOUT_PERF("7.3");
  const ScratchFolder scratch;
  const std::string closed =
      wrapped_perf(scratch / "perf", fetched_perf("7.3"), "unset LD_PRELOAD");
  const auto gate = [&](const char* metric) {
    return run_perfrig({"compare", "--on", "host", "--events", "8", "--pairs", "2", "--perf",
                        fetched_perf("7.3"), "--perf", closed, "--gate", metric, "--verbose"});
  };
  EXPECT_EQ(gate("syscalls").status, 0);
  const Finished timed = gate("time,ipis");
  EXPECT_EQ(timed.status, 77);
  EXPECT_THAT(timed.out, testing::HasSubstr("preloaded"));
}

TEST(BuildsOnHost, OneWhoseCLibraryIsTooOldForTheMarkerHasNoTimes) {
  SKIP_WITHOUT_CPU_WIDE(2);
  SKIP_WITHOUT_PROGRAM("strace");
  SKIP_WITHOUT_PERF("7.3");
  const ScratchFolder scratch;
  // As the loader of glibc 2.31 does.
  const std::string old = wrapped_perf(scratch / "perf", fetched_perf("7.3"), R"sh(
    case $LD_PRELOAD in */proc/*)
      echo "perf: libc.so.6: version GLIBC_2.34 not found (required by $LD_PRELOAD)" >&2; exit 1
    esac)sh");
  const Finished timed =
      run_perfrig({"compare", "--on", "host", "--events", "8", "--pairs", "2", "--perf",
                   fetched_perf("7.3"), "--perf", old, "--gate", "time", "--verbose"});
  EXPECT_EQ(timed.status, 77) << timed.err;
  EXPECT_THAT(timed.out, testing::ContainsRegex("another[[:space:]]+C[[:space:]]+library"));
}

}  // namespace
}  // namespace perfrig::harness
