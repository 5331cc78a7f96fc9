#include "harness/system/process.h"

#include <csignal>
#include <thread>

#include "harness/system/files.h"
#include "harness/system/interrupt.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using namespace std::chrono_literals;

TEST(Process, GivesStatusAndBothStreams) {
  const Finished done =
      run_command({.arguments = {"sh", "-c", "cat; echo $A$HOME $PWD >&2; exit 7"},
                   .environment = {{"A", "a b"}, {"HOME", std::nullopt}},
                   .directory = "/",
                   .input = std::string(200000, 'x')});
  EXPECT_EQ(done.status, 7);
  EXPECT_EQ(done.out.size(), 200000);
  EXPECT_EQ(done.err, "a b /\n");
  EXPECT_FALSE(done.ok());
}

TEST(Process, SignalIsAddedTo128) {
  const Finished done = run_command({.arguments = {"sh", "-c", "kill -TERM $$"}});
  EXPECT_TRUE(done.signalled);
  EXPECT_EQ(done.status, 128 + SIGTERM);
}

TEST(Process, MissingProgramIsNamed) {
  EXPECT_EQ(message_of<InputError>([] { run_command({.arguments = {"no-such-program"}}); }),
            "cannot run no-such-program: No such file or directory");
  EXPECT_EQ(find_program("no-such-program"), std::nullopt);
  EXPECT_THROW(run_command({}), InputError);
}

TEST(Process, HangIsEndedAtTheLimit) {
  const Finished done = run_command({.arguments = {"sleep", "200"}, .limit = 100ms});
  EXPECT_TRUE(done.timed_out);
  EXPECT_LT(done.wall, 100s);
}

bool ends_soon(const std::string& pid) {
  const auto sleeping = [&] {
    const auto status = try_read_file("/proc/" + std::string(trim(pid)) + "/stat");
    return status && status->find(") Z") == std::string::npos;
  };
  for (int tries = 0; tries < 1000 && sleeping(); ++tries) std::this_thread::sleep_for(10ms);
  return parse_number<int>(trim(pid)) && !sleeping();
}

TEST(Process, BackgroundChildDoesNotOutliveTheCommand) {
  EXPECT_TRUE(ends_soon(run_command({.arguments = {"sh", "-c", "sleep 200 & echo $!"}}).out));
}

TEST(Process, WhatAThreadThatHasEndedStartedStillDiesAtSigkill) {
  // A new program, which has no watchdog yet.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto killed = [] {
    const std::string script = "(setsid sh -c 'echo $$; exec sleep 100' &) | head -1";
    std::thread([&] {
      write_file("/dev/stderr", run_command({.arguments = {"sh", "-c", script}}).out);
    }).join();
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(killed(), testing::KilledBySignal(SIGKILL), testing::Truly(ends_soon));
}

TEST(Process, InterruptBecomesAnException) {
  const auto interrupted = [] {
    catch_interrupts();
    try {
      run_command({.arguments = {"sh", "-c", "kill -TERM $PPID; sleep 200"}});
    } catch (const Interrupted& error) {
      std::exit(error.signal());
    }
  };
  EXPECT_EXIT(interrupted(), testing::ExitedWithCode(SIGTERM), "");
}

TEST(Process, FailureIsSeenEvenIfTheCallerIgnoredSigchld) {
  std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(run_command({.arguments = {"sh", "-c", "sleep 0.05; exit 7"}}).status, 7);
  std::signal(SIGCHLD, SIG_DFL);
}

// As timeout(1) sends it: to the process, and then to its group.
TEST(Process, SignalThatComesTwiceAtOnceStillAllowsCleaningUp) {
  const auto twice = [](std::chrono::milliseconds pause) {
    catch_interrupts();
    std::raise(SIGTERM);
    std::this_thread::sleep_for(pause);
    std::raise(SIGTERM);
    std::exit(message_of<Interrupted>(throw_if_interrupted) == "interrupted" ? 0 : 1);
  };
  EXPECT_EXIT(twice(0ms), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(twice(1100ms), testing::ExitedWithCode(128 + SIGTERM), "");
}

}  // namespace
}  // namespace perfrig::harness
