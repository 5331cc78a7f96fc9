#include "harness/system/files.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>

#include "perfrig/support/descriptor.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

TEST(WriteFile, MakesMissingFoldersAndWritesThroughALink) {
  const ScratchFolder scratch;
  write_file(scratch / "a/b/c", "one");
  std::filesystem::create_symlink("a/b/c", scratch / "link");
  write_file(scratch / "link", "two");
  EXPECT_EQ(read_file(scratch / "a/b/c", 3), "two");
}

TEST(WriteFile, FailureLeavesTheOldFileAndNothingElse) {
  const ScratchFolder scratch;
  write_file(scratch / "report", "good");
  rlimit old{};
  ::getrlimit(RLIMIT_FSIZE, &old);
  const rlimit small{10, old.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &small);
  const std::string message =
      message_of<Error>([&] { write_file(scratch / "report", std::string(100, 'x')); });
  ::setrlimit(RLIMIT_FSIZE, &old);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(message, testing::HasSubstr("report: File too large"));
  EXPECT_EQ(read_file(scratch / "report", 4), "good");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 1);
}

TEST(WriteFile, FullDeviceIsAnError) {
  EXPECT_EQ(message_of<Error>([] { write_file("/dev/full", "x"); }),
            "cannot write /dev/full: No space left on device");
}

TEST(ReadFile, RefusesWhatIsMissingOrEndless) {
  EXPECT_EQ(message_of<InputError>([] { read_file("/dev/zero", kMebibyte); }),
            "/dev/zero: larger than the limit of 1 MiB");
  EXPECT_EQ(message_of<InputError>([] { read_file("/", kMebibyte); }),
            "cannot read /: Is a directory");
  EXPECT_EQ(try_read_file("/no/such/file"), std::nullopt);
}

TEST(ScratchFolder, GoesWithItsContent) {
  std::string path;
  {
    const ScratchFolder scratch;
    path = scratch.path();
    write_file(scratch / "a/b", "");
  }
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST(ScratchFolder, StaysIfKeptAndNamesAParentThatCannotBeMade) {
  const ScratchFolder outer;
  std::string path;
  {
    ScratchFolder scratch(outer / "new", "lab");
    path = scratch.path();
    scratch.keep();
  }
  EXPECT_THAT(path, testing::StartsWith(outer / "new/lab-"));
  EXPECT_TRUE(std::filesystem::exists(path));
  EXPECT_EQ(message_of<InputError>([] { const ScratchFolder scratch("/dev/null/a", "lab"); }),
            "cannot make a folder in /dev/null/a: Not a directory");
}

TEST(WriteFile, AddsToALogThatIsNamedByItsDescriptor) {
  const ScratchFolder scratch;
  write_file(scratch / "log", "one ");
  const Descriptor log(::open((scratch / "log").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  write_file("/dev/fd/" + std::to_string(log.get()), "two ");
  const auto through_standard_output = [&] {
    ::dup2(log.get(), STDOUT_FILENO);
    write_file("/dev/stdout", "three");
    ::_exit(0);
  };
  EXPECT_EXIT(through_standard_output(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(read_file(scratch / "log", 100), "one two three");
}

}  // namespace
}  // namespace perfrig::harness
