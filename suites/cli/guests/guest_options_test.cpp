// What --on guest refuses before it boots anything.
#include <sys/stat.h>

#include "harness/system/files.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

void expect_refusal(const Finished& finished, int status, const std::string& cause) {
  EXPECT_EQ(finished.status, status) << finished.err;
  EXPECT_THAT(finished.err, testing::HasSubstr(cause));
  EXPECT_EQ(finished.out, "");
}

TEST(GuestOptions, MistakesAreBadUsage) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"compare", "--shape", "two-dies"}, "add --on guest"},
      {{"compare", "--before", "true", "--after", "true", "--accel", "kvm"}, "add --on guest"},
      {{"compare", "--before", "true", "--after", "true", "--guest-file", "."}, "add --on guest"},
      {{"machine", "show", "--kernel", "6.1"}, "add --on guest"},
      {{"machine", "show", "some.tar", "--on", "guest"}, "give one of them"},
      {{"compare", "--on", "guest", "--accel", "xen"}, "xen"},
      {{"compare", "--on", "guest", "--kernel", "/no/bzImage"}, "/no/bzImage"}};
  for (const auto& [arguments, cause] : cases) expect_refusal(run_perfrig(arguments), 2, cause);
}

TEST(GuestOptions, GateOnEmulatedTimeAloneIsASkip) {
  expect_refusal(run_perfrig({"compare", "--on", "guest", "--before", "true", "--after", "true",
                              "--gate", "time"}),
                 77, "--accel kvm");
}

TEST(GuestOptions, MissingQemuIsASkipThatNamesThePackage) {
  expect_refusal(run_command({.arguments = {perfrig_program(), "compare", "--on", "guest"},
                              .environment = {{"PATH", "/nonexistent"}}}),
                 77, "install Debian's qemu-system");
}

TEST(GuestOptions, KernelThatAptLacksIsASkipThatNamesTheOption) {
  const ScratchFolder scratch;
  for (const char* program :
       {"qemu-system-x86_64", "qemu-system-aarch64", "apt-get", "apt-cache"}) {
    write_file(scratch / "bin/" + program, "#!/bin/sh\n");
    ::chmod((scratch / "bin/" + program).c_str(), 0755);
  }
  const Finished finished = run_command(
      {.arguments = {perfrig_program(), "machine", "show", "--on", "guest", "--kernel", "5.4"},
       .environment = {{"PATH", scratch / "bin:/usr/bin:/bin"},
                       {"PERFRIG_CACHE", scratch / "cache"}}});
  expect_refusal(finished, 77, "--kernel PATH");
  expect_refusal(finished, 77, "no Debian package of linux-5.4");
}

}  // namespace
}  // namespace perfrig::harness
