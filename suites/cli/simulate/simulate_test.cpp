// `perfrig simulate` as a user runs it, on programs of ours and of others.
#include <fmt/format.h>
#include <sys/syscall.h>

#include <algorithm>

#include "suites/support/track_fixture.h"

namespace perfrig::harness {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class Simulate : public Track {
 protected:
  void SetUp() override {
    const Finished tried = run_perfrig({"simulate", "true"});
    if (tried.status == 77) GTEST_SKIP() << tried.err;
  }
};

// Cycles on the first three CPUs in one step, by the documented rule.
constexpr const char* kCountCycles = "stat -a -A -x, -e cycles true 2>&1 | cut -d, -f1,2";
constexpr const char* kThreeCounts = "CPU0,2000000000\nCPU1,2002000000\nCPU2,2004000000\n";

double figure(const harness::Run& run, Phase phase, const Quantity& metric) {
  const auto row = std::ranges::find_if(run.measurements, [&](const Measurement& each) {
    return each.key.phase == phase && each.key.metric == metric;
  });
  return row == run.measurements.end() ? -1 : row->value;
}

TEST_F(Simulate, TheStreamsAndTheStatusAreTheCommands) {
  const Finished done = shell(R"(echo in | "$0" simulate sh -c 'cat; echo err >&2; exit 42')");
  EXPECT_EQ(done.status, 42);
  EXPECT_EQ(done.out, "in\n");
  EXPECT_EQ(done.err, "err\n");
  EXPECT_EQ(shell(R"("$0" simulate echo --cpus -- --list -h)").out, "--cpus -- --list -h\n");
  EXPECT_EQ(shell(R"("$0" simulate -- echo --cpus -- '[a,b]' '' x)").out, "--cpus -- [a,b]  x\n");
  EXPECT_EQ(shell(R"("$0" simulate -- sh -c 'kill -TERM $$')").status, 143);
}

TEST_F(Simulate, EachListedMachineCanBeUsed) {
  const Finished done = shell(R"sh(
    for name in $("$0" simulate --list | cut -d' ' -f1 | sort); do
      echo $name $("$0" simulate --machine $name nproc)
    done
    "$0" machine generate m.tar.gz --packages 2 --cores 3 && "$0" simulate --machine m.tar.gz nproc)sh");
  EXPECT_EQ(done.out,
            "alder-lake 8\nkvm-guest 2\nneoverse 8\nodd-holes 8\nodd-hybrid 7\nodd-server 10\n"
            "sapphire-rapids 16\nzen4 16\n6\n");
}

TEST_F(Simulate, BadInputIsNamedAndRunsNothing) {
  for (const auto& [options, cause] :
       std::map<std::string, std::string>{{"--machine zen5", "zen4"},
                                          {"--cpus 0", "CPUs"},
                                          {"--cpus 2 --machine zen4", "excludes"},
                                          {"--cpu 2", "--cpu"},
                                          {"--rate cycles", "cycles"},
                                          {"--rate cycles:u=5", "modifiers"},
                                          {"--fault refuse:cycles:k", "modifiers"},
                                          {"--fault offline:99", "99"},
                                          {"--timeout 0", "--timeout"},
                                          {"--trace /proc/version/x", "--trace"},
                                          {"--trace a --json a", "both"},
                                          {"./absent", "cannot run ./absent"}}) {
    const Finished done = shell("\"$0\" simulate " + options + " echo ran");
    EXPECT_EQ(done.status, 2) << options;
    EXPECT_EQ(done.out, "") << options;
    EXPECT_THAT(done.err, HasSubstr(cause)) << options;
  }
  EXPECT_THAT(run_perfrig({"simulate"}).err, HasSubstr("name a command"));
}

TEST_F(Simulate, OurStatCountsRight) {
  EXPECT_EQ(shell(fmt::format(R"("$0" simulate --cpus 3 "$0" {})", kCountCycles)).out,
            kThreeCounts);
}

TEST_F(Simulate, PerfCountsRightWithRatesAndFaults) {
  SKIP_WITHOUT_PROGRAM("perf");
  const auto counts = [&](const char* options) {
    return shell(fmt::format(R"("$0" simulate --cpus 3 {} perf {})", options, kCountCycles)).out;
  };
  EXPECT_EQ(counts(""), kThreeCounts);
  EXPECT_EQ(counts("--rate cycles=1000 --fault offline:1"), "CPU0,1000\nCPU1,500\nCPU2,1000\n");
}

TEST_F(Simulate, PerfSeesNodesAndPicksTheMachinesMetrics) {
  SKIP_WITHOUT_PROGRAM("perf");
  const std::string on_server = R"("$0" simulate --machine sapphire-rapids --rate cycles=1000 )";
  EXPECT_EQ(
      shell(on_server + "perf stat -a --per-node -x, -e cycles true 2>&1 | cut -d, -f1,3").out,
      "N0,4000\nN1,4000\nN2,4000\nN3,4000\n");
  EXPECT_THAT(shell(on_server + "--rate instructions=2500 perf stat -a -M cpi true").err,
              ContainsRegex("0\\.40? +(CPI|per_instr +cpi)"));
}

TEST_F(Simulate, TheRunFileAndTheTraceCountEachCall) {
  SKIP_WITHOUT_PROGRAM("perf");
  const Finished done = shell(R"("$0" simulate --cpus 94 --json - --trace calls.txt \
                                 perf stat -a -e cycles,instructions true)");
  EXPECT_EQ(schema_errors(done.out), "");
  const harness::Run run = run_of(done);
  for (const Measurement& row : run.measurements) {
    EXPECT_EQ(row.key.subject, "command");
    EXPECT_EQ(row.key.on, Place::kSim);
    EXPECT_EQ(row.key.cpus, 94);
    EXPECT_FALSE(row.key.metric.is_time());
  }
  EXPECT_EQ(figure(run, Phase::kRead, {Quantity::kCall, "read"}), 188);
  EXPECT_EQ(figure(run, Phase::kRead, Quantity::kIpis), 0);
  EXPECT_EQ(figure(run, Phase::kEnable, Quantity::kIpis), 0);
  EXPECT_GE(figure(run, Phase::kEnable, Quantity::kMoves), 93);
  EXPECT_EQ(shell("grep -c '^read .* cpu=93 .* config=0x1 gave=3144000000,' calls.txt").out, "1\n");
  write_file(folder / "run.json", done.out);
  EXPECT_THAT(shell(R"("$0" report run.json)").out, HasSubstr("On 94 simulated CPUs"));
  EXPECT_THAT(run.notes, ::testing::Contains(HasSubstr("clocks")));
  EXPECT_THAT(run.notes, ::testing::Contains(HasSubstr("Moves between CPUs cost IPIs")));
}

TEST_F(Simulate, TwoRunsGiveTheSameTrace) {
  SKIP_WITHOUT_PROGRAM("perf");
  const Finished done = shell(R"(
    for run in 1 2; do
      "$0" simulate --machine alder-lake --trace $run perf stat -r 2 sh -c 'ls | wc' >/dev/null
    done
    cmp 1 2 && grep -c -m 10 ^read 1)");
  EXPECT_EQ(done.out, "10\n") << done.err;
}

TEST_F(Simulate, APmuSaysHowLongItsTurnsAre) {
  EXPECT_EQ(shell(R"("$0" simulate --machine zen4 \
                     cat /sys/bus/event_source/devices/cpu/perf_event_mux_interval_ms)")
                .out,
            "1\n");
}

TEST_F(Simulate, PapiCountsRight) {
  SKIP_WITHOUT_PROGRAM("papi_command_line");
#ifndef __x86_64__
  GTEST_SKIP() << "only an x86's libpfm4 knows Intel's events";
#endif
  // PAPI counts the user's three quarters. libpfm4 would ask the host's processor for its model.
  const Finished done = shell(R"(
    LIBPFM_FORCE_PMU=icx "$0" simulate --machine sapphire-rapids --rate cycles=4000 \
      --rate instructions=8000 papi_command_line PAPI_TOT_CYC PAPI_TOT_INS)");
  EXPECT_THAT(done.out, ContainsRegex("PAPI_TOT_CYC :[ \t]+3000 ")) << done.err;
  EXPECT_THAT(done.out, ContainsRegex("PAPI_TOT_INS :[ \t]+6000 "));
}

TEST_F(Simulate, AStaticProgramCountsRight) {
  SKIP_WITHOUT_PROGRAM("c++");
  write_file(folder / "count.c", R"(
    #include <linux/perf_event.h>
    #include <stdio.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    int main(void) {
      struct perf_event_attr cycles = {.size = sizeof cycles};
      long last = sysconf(_SC_NPROCESSORS_ONLN) - 1, count = 0;
      read(syscall(SYS_perf_event_open, &cycles, -1, last, -1, 0), &count, sizeof count);
      printf("%ld\n", count);
    })");
  const Finished done = shell(R"(c++ -x c -static count.c && "$0" simulate --cpus 1024 ./a.out)");
  EXPECT_EQ(done.out, "4046000000\n") << done.err;
}

TEST_F(Simulate, SamplingIsRefusedWithAMessage) {
  SKIP_WITHOUT_PROGRAM("perf");
  const Finished done = shell(R"("$0" simulate perf record -e cpu-clock true)");
  EXPECT_NE(done.status, 0);
  EXPECT_THAT(done.err, HasSubstr("perfrig: sampling is not simulated"));
}

TEST_F(Simulate, BpfIsRefusedWithAMessage) {
  SKIP_WITHOUT_PROGRAM("perl");
  const Finished done =
      shell(fmt::format(R"("$0" simulate perl -e 'syscall({}, 0, 0, 0); print $!+0')", SYS_bpf));
  EXPECT_EQ(done.out, std::to_string(ENOSYS));
  EXPECT_THAT(done.err, HasSubstr("perfrig: BPF is not simulated"));
}

TEST_F(Simulate, AFaultThatNeverHappensIsNamed) {
  const auto with = [&](const char* fault, const char* event) {
    return shell(
        fmt::format(R"("$0" simulate --json - --fault {} "$0" stat -a -e {} true)", fault, event));
  };
  EXPECT_THAT(with("offline:1@2", "cycles").err, HasSubstr("CPU 1 never went offline"));
  EXPECT_THAT(with("refuse:cycles", "branches").err, HasSubstr("'refuse' never happened"));
  EXPECT_THAT(with("pinned-error:cycles", "cycles").err, HasSubstr("'pinned-error' never"));
  for (const char* fault : {"offline:1", "refuse:cycles", "pinned-error:cycles"}) {
    const Finished done = with(fault, "cycles:D");
    EXPECT_THAT(done.err, ::testing::Not(HasSubstr(" never ")));
    EXPECT_EQ(run_of(done).versions["simulated faults"], fault);
  }
}

TEST_F(Simulate, AChangeInTheMachinesFoldersReachesNoRealFile) {
  const Finished done = shell(R"(mkdir mine; cd mine; echo kept >online
    "$0" simulate sh -c 'touch a; mv a b; cd /sys/devices/system/cpu
      rm -f online; mkdir made; ln -s x link; mv online gone; chmod 0 online'
    ls; stat -c %A online | cut -c-3)");
  EXPECT_EQ(done.out, "b\nonline\n-rw\n");
  EXPECT_THAT(done.err, HasSubstr("Read-only"));
}

TEST_F(Simulate, ThreadsAreFoundByTheirIdsInAPidNamespace) {
  if (!shell("unshare -Urpf true").ok()) GTEST_SKIP() << "needs unshare and user namespaces";
  const std::string inside = R"("$0" simulate --rate cycles=1000 unshare -Urpf )";
  EXPECT_EQ(shell(inside + R"("$0" stat -x, -e cycles true 2>&1 | cut -d, -f1)").out, "1000\n");
  EXPECT_EQ(shell(inside + "sh -c 'taskset -pc 2-4 $$ >/dev/null; nproc'").out, "3\n");
  EXPECT_FALSE(shell(inside + "taskset -p 2").ok());
}

TEST_F(Simulate, NeedsFewRealDescriptors) {
  const Finished done = shell(R"(ulimit -n 64
    "$0" simulate --cpus 94 --rate cycles=1 "$0" stat -a -x, -e cycles,cycles true 2>&1 | cut -d, -f1)");
  EXPECT_EQ(done.out, "94\n94\n");
}

TEST_F(Simulate, NeedsNeitherRootNorUserNamespaces) {
  // The limit is that of a user namespace of the test's own, in which it then drops every right.
  const std::string jail =
      "unshare -Ur sh -c 'echo 0 >/proc/sys/user/max_user_namespaces && "
      "exec setpriv --bounding-set -all --inh-caps -all \"$@\"' - ";
  if (!shell(jail + "true").ok()) GTEST_SKIP() << "needs unshare, setpriv and user namespaces";
  EXPECT_FALSE(shell(jail + "unshare -U true").ok());
  EXPECT_FALSE(shell(jail + "unshare -m true").ok());
  const std::string count = fmt::format("./perfrig simulate --cpus 3 ./perfrig {}", kCountCycles);
  EXPECT_EQ(shell(R"(cp "$0" perfrig; )" + jail + count).out, kThreeCounts);
  if (::geteuid() != 0) return;
  // A coverage build needs a folder where that user may write its counts.
  const std::string nobody =
      "chmod 755 .; mkdir -p -m 777 gcov; GCOV_PREFIX=$PWD/gcov "
      "setpriv --reuid 65534 --regid 65534 --clear-groups ";
  EXPECT_EQ(shell(nobody + count).out, kThreeCounts);
  if (!shell(nobody + "perf version").ok()) return;
  EXPECT_EQ(shell(nobody + "./perfrig simulate --cpus 3 perf " + kCountCycles).out, kThreeCounts);
}

TEST_F(Simulate, WithoutTheListenerItIsASkip) {
  // Linux gives a process one listener.
  const Finished nested = shell(R"("$0" simulate "$0" simulate echo ran)");
  EXPECT_EQ(nested.status, 77);
  EXPECT_EQ(nested.out, "");
  EXPECT_THAT(nested.err, HasSubstr("listener"));

  SKIP_WITHOUT_PROGRAM("strace");
  for (const char* call : {"seccomp", "process_vm_readv"}) {
    // LeakSanitizer cannot run under a tracer.
    const Finished refused = shell(
        fmt::format("LSAN_OPTIONS=detect_leaks=0 "
                    R"(strace -f -o /dev/null -e inject={}:error=EPERM "$0" simulate echo ran)",
                    call));
    EXPECT_EQ(refused.status, 77) << call;
    EXPECT_EQ(refused.out, "");
    EXPECT_THAT(refused.err, HasSubstr(call));
  }
}

TEST_F(Simulate, AHungCommandIsKilledAndItsCallsAreKept) {
  const Finished done = shell(R"("$0" simulate --timeout 0.3 --json - sleep 100)");
  EXPECT_EQ(done.status, 3);
  EXPECT_THAT(done.err, HasSubstr("did not end within 0.3 s"));
  EXPECT_EQ(figure(run_of(done), Phase::kTotal, Quantity::kIpis), 0);
}

TEST_F(Simulate, ASignalReachesTheCommandAndNothingIsLeft) {
  const auto ending = [&](const char* signal, const char* trap) {
    return shell(fmt::format(R"sh(
      rm -f pid; mkdir -p tmp
      TMPDIR=$PWD/tmp "$0" simulate sh -c "trap '{}' TERM"'
        setsid sleep 100 & echo $! $$ >new; mv new pid; wait' & job=$!
      soon() {{ for _ in $(seq 600); do "$@" && return; sleep 0.05; done; return 1; }}
      gone() {{ for pid in $(cat pid); do ! grep -qs '^State:.[^ZX]' /proc/$pid/status || return; done; }}
      soon test -e pid; kill -{} $job; wait $job; echo $?
      soon gone && ls -A tmp && echo clean)sh",
                             trap, signal))
        .out;
  };
  EXPECT_EQ(ending("TERM", "echo told"), "told\n143\nclean\n");
  EXPECT_EQ(ending("TERM", ""), "143\nclean\n");
  EXPECT_EQ(ending("KILL", ""), "137\nclean\n");
}

}  // namespace
}  // namespace perfrig::harness
