#include "harness/guest/initramfs.h"

#include <sys/stat.h>

#include <filesystem>

#include "harness/system/files.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::Contains;
using testing::Not;

std::vector<std::string> packed_paths(const GuestJob& job) {
  const Initramfs initramfs = build_initramfs(job);
  const Finished listed = run_command(
      {.arguments = {"busybox", "cpio", "-t"},
       .input = read_file("/dev/fd/" + std::to_string(initramfs.file.get()), 64 * kMebibyte)});
  std::vector<std::string> paths;
  for (const std::string_view line : split(listed.out, '\n')) paths.emplace_back("/").append(line);
  return paths;
}

TEST(Initramfs, FolderKeepsItsEmptyAndLinkedFolders) {
  SKIP_WITHOUT_PROGRAM("busybox");
  const ScratchFolder scratch;
  write_file(scratch / "elsewhere/file", "text");
  std::filesystem::create_directories(scratch / "data/empty");
  std::filesystem::create_symlink("../elsewhere", scratch / "data/linked");
  std::filesystem::create_symlink("../data", scratch / "elsewhere/back");
  std::filesystem::create_symlink("nowhere", scratch / "data/broken");
  EXPECT_THAT(packed_paths({.files = {scratch / "data"}}),
              testing::IsSupersetOf({scratch / "data/empty", scratch / "data/linked/file"}));
}

TEST(Initramfs, ProgramGivenByPathKeepsItsNameOnlyIfPathLeadsToIt) {
  SKIP_WITHOUT_PROGRAM("busybox");
  const ScratchFolder scratch;
  write_file(scratch / "cat", "");
  ::chmod((scratch / "cat").c_str(), 0755);
  const auto paths = packed_paths({.programs = {find_program("sort").value(), scratch / "cat"}});
  EXPECT_THAT(paths, Contains("/perfrig/bin/sort"));
  EXPECT_THAT(paths, Not(Contains("/perfrig/bin/cat")));
}

TEST(Initramfs, LibraryMayBeInOneOfTheJobsFolders) {
  SKIP_WITHOUT_PROGRAM("busybox");
  SKIP_WITHOUT_PROGRAM("cc");
  const ScratchFolder scratch;
  write_file(scratch / "lib/own.c", "int own(void) { return 0; }");
  write_file(scratch / "app.c", "int own(void); int main(void) { return own(); }");
  const Finished built = run_command(
      {.arguments = {"sh", "-c",
                     "cc -shared -fPIC lib/own.c -o lib/libown.so && cc app.c -Llib -lown -o app"},
       .directory = scratch.path()});
  ASSERT_TRUE(built.ok()) << built.err;

  GuestJob job{.programs = {scratch / "app"}};
  EXPECT_THAT(message_of<InputError>([&] { build_initramfs(job); }),
              testing::HasSubstr("its library libown.so is missing"));
  job.files = {scratch / "lib"};
  const auto paths = packed_paths(job);
  EXPECT_THAT(paths, Contains(scratch / "lib/libown.so"));
  EXPECT_THAT(paths, Not(Contains("/usr/lib/libown.so")));
}

}  // namespace
}  // namespace perfrig::harness
