// Hooks, cgroups and the control channel of `perfrig stat`, and its calls beside perf 7.3's. The
// checks of `check --self` hold the same options to their known answers.
#include "harness/system/mounts.h"
#include "perfrig/support/file.h"
#include "suites/cli/stat/driver.h"
#include "suites/support/builds.h"

namespace perfrig::harness {
namespace {

TEST(StatHooks, OneThatFailsEndsTheRunsWithItsStatusAndKeepsTheCounts) {
  SKIP_WITHOUT_COUNTING();
  const Finished before = run_stat_script("stat --pre 'exit 5' -e cs echo ran");
  EXPECT_EQ(before.status, 5);
  EXPECT_EQ(before.out, "");
  const Finished after = run_stat_script("stat -x, -r 3 --post 'exit 6' -e cs echo ran");
  EXPECT_EQ(after.status, 6);
  EXPECT_EQ(after.out, "ran\n");
  EXPECT_EQ(stat_rows(after.err).size(), 1) << after.err;
}

TEST(StatControl, MistakeIsNamedAndNothingRuns) {
  for (const char* channel : {"pipe:x", "fifo:/no/such", "fifo:/etc/passwd", "fd:77", "fd:0,1,2"}) {
    const Finished done = run_perfrig({"stat", "--control", channel, "echo", "ran"});
    EXPECT_EQ(done.status, 2) << channel;
    EXPECT_THAT(done.err, testing::HasSubstr("--control")) << channel;
    EXPECT_EQ(done.out, "") << channel;
  }
}

TEST(StatControl, ChannelThatEndsLeavesTheRunAlone) {
  SKIP_WITHOUT_COUNTING();
  const Finished done = run_stat_script(
      "stat -x, -D -1 --control fd:7 -e duration_time sleep 0.2 7<<<$'hello\\nenable'");
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.err, testing::HasSubstr("'hello' is not a command"));
  EXPECT_GT(stat_number(done.err), 0);
}

TEST(StatCgroups, MistakeIsNamed) {
  const Finished absent = run_perfrig({"stat", "-a", "-e", "cs", "-G", "no/such", "true"});
  if (absent.status == 77) GTEST_SKIP() << absent.err;
  EXPECT_THAT(absent.err, testing::HasSubstr("cannot open the cgroup 'no/such'"));
  for (const auto& [line, message] : std::vector<std::pair<std::string, std::string>>{
           {"-e cs -G /", "needs -a or -C"},
           {"-a -e cs -G /,/", "2 cgroups for the 1 events"},
           {"-a --for-each-cgroup '('", "not a regular expression"},
           {"-a --for-each-cgroup 'no-such.*'", "matches 'no-such.*'"}}) {
    const Finished done = run_stat_script("stat " + line + " true");
    EXPECT_EQ(done.status, 2) << line;
    EXPECT_THAT(done.err, testing::HasSubstr(message));
  }
}

TEST(StatCgroups, TheWholeMachinesCpuTimeDoesNotPassForOnes) {
  for (const char* line : {"-e user_time/cpu=0/", "-e system_time -G /"}) {
    const Finished done = run_stat_script(std::string("stat -a -x, ") + line + " true");
    if (done.status == 77) GTEST_SKIP() << done.err;
    EXPECT_THAT(done.err, testing::HasSubstr("\n<not supported>,ns,")) << line;
    EXPECT_THAT(done.err, testing::HasSubstr("cannot be limited to a cgroup")) << line;
  }
}

// Each call on an event or on affinity with its phase, CPU and IPIs, in sorted order.
std::vector<std::string> simulated_calls(const std::string& machine,
                                         std::vector<std::string> program,
                                         std::string_view arguments) {
  const ScratchFolder folder;
  Command command{.arguments = {perfrig_program(), "simulate", "--machine", machine, "--trace",
                                folder / "trace", "--"},
                  .before_exec = keep_mounts_private};
  for (const std::string_view word : words(arguments)) program.emplace_back(word);
  command.arguments.insert(command.arguments.end(), program.begin(), program.end());
  const Finished done = run_command(command);
  EXPECT_TRUE(done.ok()) << done.err;
  const std::string trace = read_file(folder / "trace", kMebibyte);
  std::vector<std::string> calls;
  for (const std::string_view line : split(trim(trace), '\n')) {
    if (line.ends_with("phase=startup")) continue;
    std::string& call = calls.emplace_back(words(line).front());
    for (const std::string_view word : words(line)) {
      for (const char* key : {"cpu=", "mask=", "config=", "ipis=", "phase="}) {
        if (word.starts_with(key)) call.append(" ").append(word);
      }
    }
  }
  std::ranges::sort(calls);
  return calls;
}

TEST(SelectiveStrategy, MakesTheCallsOfTheRealPerf) {
  SKIP_WITHOUT_PERF("7.3");
  const std::string perf = fetched_perf("7.3");
  const auto ours = [](const char* machine, const char* strategy, const char* arguments) {
    return simulated_calls(machine, {perfrig_program(), "stat", "--strategy", strategy}, arguments);
  };
  for (const auto& [machine, arguments] : std::vector<std::pair<const char*, const char*>>{
           {"zen4", "-a -e cs true"},
           {"zen4", "-a -e cs,faults true"},
           {"zen4", "-a -e {cs,faults} true"},
           {"zen4", "-C 2-5 -e {cs,faults},{migrations,minor-faults} true"},
           {"zen4", "-a -e dummy true"},
           {"zen4", "-a -e cs/cpu=1/,faults/cpu=2-3/ true"},
           {"zen4", "-a -e duration_time,cs true"},
           {"alder-lake", "-a -e cpu_core/event=1/,cpu_atom/event=1/ true"}}) {
    EXPECT_EQ(ours(machine, "selective", arguments),
              simulated_calls(machine, {perf, "stat"}, arguments))
        << arguments;
  }
  EXPECT_NE(ours("zen4", "affinity", "-a -e cs true"),
            simulated_calls("zen4", {perf, "stat"}, "-a -e cs true"));
}

}  // namespace
}  // namespace perfrig::harness
