#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>

#include "harness/system/files.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/kernel/memory_sysfs.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(MemorySysfs, ReadsFilesWithoutWhiteSpaceAndNuls) {
  const MemorySysfs tree{{"a/b", std::string_view("0-3\n\0\0", 6)}, {"a/empty", ""}};
  EXPECT_EQ(tree.read("a/b"), "0-3");
  EXPECT_EQ(tree.read("./a//empty"), "");
  EXPECT_EQ(tree.read("a"), std::nullopt);
  EXPECT_EQ(tree.read("a/b/c"), std::nullopt);
  EXPECT_THAT(tree.list("a"), ElementsAre("b", "empty"));
  EXPECT_THAT(tree.list("a/b"), IsEmpty());
}

TEST(MemorySysfs, RemovesAFolderWithAllInIt) {
  MemorySysfs tree{{"a/b/c", "1"}, {"d", "2"}};
  tree.remove("a/b");
  tree.remove("d");
  tree.remove("no/such");
  EXPECT_THAT(tree.list(""), ElementsAre("a"));
  EXPECT_THAT(tree.list("a"), IsEmpty());
}

TEST(MemorySysfs, FollowsLinksInsideTheTree) {
  MemorySysfs tree{{"devices/cpu/type", "4"}};
  tree.link("bus/devices/relative", "../../devices/cpu");
  tree.link("bus/devices/absolute", "/sys/devices/cpu");
  EXPECT_EQ(tree.read("bus/devices/relative/type"), "4");
  EXPECT_THAT(tree.list("bus/devices/absolute"), ElementsAre("type"));
}

TEST(MemorySysfs, NoLinkLeadsOutOrRoundForEver) {
  MemorySysfs tree{{"etc/passwd", "inside"}};
  tree.link("up", "../etc/passwd");
  tree.link("absolute", "/etc/passwd");
  tree.link("loop", "loop/loop");
  for (const char* path : {"up", "absolute", "loop", "../etc/passwd"}) {
    EXPECT_EQ(tree.read(path), std::nullopt) << path;
  }
}

TEST(MemorySysfs, RefusesPathsThatClimbOrAreTooDeep) {
  std::string deep = "a";
  for (std::size_t n = 0; n < MemorySysfs::kDeepest; ++n) deep += "/a";
  MemorySysfs tree;
  EXPECT_THROW(tree.set("a/../b", ""), InputError);
  EXPECT_THROW(tree.set(deep, ""), InputError);
}

TEST(FolderSysfs, ReadsAndListsAFolder) {
  const ScratchFolder scratch;
  write_file(scratch / "a/two", std::string("2\n\0", 3));
  write_file(scratch / "a/one", "1");
  write_file(scratch / "huge", std::string(2 * kMebibyte, '0'));
  const FolderSysfs tree(scratch.path());
  EXPECT_EQ(tree.read("a/two"), "2");
  EXPECT_THAT(tree.list("a"), ElementsAre("one", "two"));
  for (const char* path : {"a", "absent"}) EXPECT_EQ(tree.read(path), std::nullopt) << path;
  EXPECT_THROW(tree.read("huge"), InputError);
  EXPECT_THAT(FolderSysfs(scratch / "absent").list(""), IsEmpty());
}

TEST(FolderSysfs, LinksOutAreFollowedOnlyIfAsked) {
  const ScratchFolder scratch;
  write_file(scratch / "secret", "out");
  write_file(scratch / "sys/file", "in");
  std::filesystem::create_symlink("../secret", scratch / "sys/out");
  std::filesystem::create_symlink("file", scratch / "sys/in");
  const FolderSysfs confined(scratch / "sys", FolderSysfs::Links::kStayInside);
  EXPECT_EQ(FolderSysfs(scratch / "sys").read("out"), "out");
  EXPECT_EQ(confined.read("out"), std::nullopt);
  EXPECT_EQ(confined.read("in"), "in");
}

TEST(FolderSysfs, ANamedPipeDoesNotHoldTheReader) {
  const ScratchFolder scratch;
  ASSERT_EQ(::mkfifo((scratch / "pipe").c_str(), 0600), 0);
  EXPECT_EQ(FolderSysfs(scratch.path()).read("pipe").value_or(""), "");
}

TEST(LiveSysfs, HonoursSysfsPath) {
  ::setenv("SYSFS_PATH", "/elsewhere", 1);
  EXPECT_EQ(live_sysfs_path(), "/elsewhere");
  ::unsetenv("SYSFS_PATH");
  EXPECT_EQ(live_sysfs_path(), "/sys");
  EXPECT_EQ(live_sysfs().list("devices"), FolderSysfs("/sys").list("devices"));
}

}  // namespace
}  // namespace perfrig::harness
