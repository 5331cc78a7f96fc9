// The spinner and the strace runner, on this machine's kernel.
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "harness/compare/probes/pinning.h"
#include "harness/compare/probes/spinner.h"
#include "harness/compare/probes/strace.h"
#include "harness/compare/probes/strace_table.h"
#include "harness/system/files.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

CpuMap last_allowed_cpu() { return CpuMap({allowed_cpus().back()}); }

// The /proc folders of this process's children.
std::vector<std::string> child_folders() {
  std::vector<std::string> folders;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string status = try_read_file(entry.path() / "status").value_or("");
    if (status.find("PPid:\t" + std::to_string(::getpid()) + "\n") != std::string::npos) {
      folders.push_back(entry.path());
    }
  }
  return folders;
}

bool stops_soon(const Spinner& spinner) {
  for (int tries = 0; tries < 2000 && spinner.spinning(); ++tries) std::this_thread::sleep_for(5ms);
  return !spinner.spinning();
}

TEST(Spinner, IsPinnedHoldsNoDescriptorOfOursAndIsReaped) {
  {
    const Spinner spinner(last_allowed_cpu(), 60s);
    EXPECT_TRUE(spinner.spinning());
    const std::vector<std::string> children = child_folders();
    ASSERT_EQ(children.size(), 1);
    EXPECT_THAT(*try_read_file(children[0] + "/status"),
                HasSubstr("Cpus_allowed_list:\t" + last_allowed_cpu().to_string() + "\n"));
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(children[0] + "/fd"), {}), 1);
  }
  EXPECT_TRUE(child_folders().empty());
}

TEST(Spinner, StopsByItself) { EXPECT_TRUE(stops_soon(Spinner(last_allowed_cpu(), 20ms))); }

TEST(Spinner, StopsWhenItsMakerDies) {
  std::optional<Spinner> spinner;
  std::thread([&] { spinner.emplace(last_allowed_cpu(), 60s); }).join();
  EXPECT_TRUE(stops_soon(*spinner));
}

TEST(Spinner, ACpuThatIsNotThereLeavesNothingRunning) {
  EXPECT_THAT(message_of<Unavailable>(
                  [] { Spinner(merge(last_allowed_cpu(), CpuMap::of({99'999})), 60s); }),
              HasSubstr("cannot run a spinner on CPU 99999"));
  EXPECT_TRUE(child_folders().empty());
}

TEST(Strace, LogAndTableOfOneRunAgreeAndIncludeChildren) {
  if (const auto why = why_no_strace()) GTEST_SKIP() << *why;
  const Straced run = run_straced({.arguments = {"sh", "-c", "echo a | cat & wait; exit 7"}},
                                  StraceMode::kLog, {"-C"});
  EXPECT_EQ(run.finished.status, 7);
  EXPECT_EQ(run.finished.out, "a\n");
  const StraceLog log = parse_strace_log(run.text);
  EXPECT_EQ(count_calls(log), parse_strace_table(run.text));
  EXPECT_EQ(count_calls(log).at("execve"), 2);
}

TEST(Strace, AProgramThatCannotStartIsBadInput) {
  if (const auto why = why_no_strace()) GTEST_SKIP() << *why;
  for (const char* program : {"no-such-program", "/etc/passwd"}) {
    EXPECT_THROW(run_straced({.arguments = {program}}, StraceMode::kTable), InputError) << program;
  }
}

TEST(Strace, ALogThatWasCutShortIsAnError) {
  if (const auto why = why_no_strace()) GTEST_SKIP() << *why;
  const auto leave_little_room = [] {
    const rlimit small{200, 200};
    ::setrlimit(RLIMIT_FSIZE, &small);
    std::signal(SIGXFSZ, SIG_IGN);
  };
  EXPECT_THAT(message_of<Error>([&] {
                run_straced({.arguments = {"true"}, .before_exec = leave_little_room},
                            StraceMode::kLog);
              }),
              testing::EndsWith("strace.txt: File too large"));
}

TEST(Strace, ACommandWithoutEndIsStoppedWhenItsLogIsFull) {
  if (const auto why = why_no_strace()) GTEST_SKIP() << *why;
  const auto start = std::chrono::steady_clock::now();
  EXPECT_THAT(message_of<Unavailable>([] {
                run_straced(
                    {.arguments = {"dd", "if=/dev/zero", "of=/dev/null", "bs=64K"}, .limit = 60s},
                    StraceMode::kLog, {"-s", "65536"});
              }),
              HasSubstr("larger than 128 MiB"));
  EXPECT_LT(std::chrono::steady_clock::now() - start, 60s);
}

}  // namespace
}  // namespace perfrig::harness
