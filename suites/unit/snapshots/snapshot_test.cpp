#include "harness/snapshots/snapshot.h"

#include <filesystem>

#include "harness/snapshots/archive.h"
#include "harness/snapshots/capture.h"
#include "harness/snapshots/generator.h"
#include "harness/snapshots/text_snapshot.h"
#include "harness/system/files.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "perfrig/topology/cpu_files.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

// A scratch folder with a small machine in top/sys.
class Snapshot : public ::testing::Test {
 protected:
  Snapshot() { save_snapshot(machine, scratch / "top/"); }

  void shell(const std::string& script) const {
    const Finished finished =
        run_command({.arguments = {"sh", "-ec", script}, .directory = scratch.path()});
    ASSERT_TRUE(finished.ok()) << script << "\n" << finished.err;
  }

  std::string captured(const std::string& name) const {
    return snapshot_text(capture_machine(*open_snapshot(scratch / name)));
  }

  std::string refusal(const std::string& name) const {
    return message_of<InputError>([&] { open_snapshot(scratch / name); });
  }

  const ScratchFolder scratch;
  const MemorySysfs machine = generate_machine({.packages = 2, .threads = 2});
  const std::string whole = snapshot_text(machine);
};

TEST_F(Snapshot, EveryFormThatIsWrittenReadsBackTheSame) {
  for (const char* name :
       {"a", "a.txt", "a.tar", "a.tar.gz", "A.TGZ", "a.tar.bz2", "a.tar.xz", "a.tar.zst", "b/"}) {
    save_snapshot(machine, scratch / name);
    EXPECT_EQ(captured(name), whole) << name;
  }
  EXPECT_TRUE(read_file(scratch / "a.tar.bz2", kMebibyte).starts_with("BZh"));
}

TEST_F(Snapshot, AZipIsReadWhateverTheLettersOfItsTopFolder) {
  shell("mv top Büro && LC_ALL=C.UTF-8 cmake -E tar cf a.zip --format=zip Büro");
  EXPECT_EQ(captured("a.zip"), whole);
}

TEST_F(Snapshot, AFolderMayHoldSysBeSysOrHoldATopFolder) {
  for (const char* name : {"top", "top/sys", "."}) EXPECT_EQ(captured(name), whole) << name;
}

TEST_F(Snapshot, AnArchiveMayHaveAnyTopFolderOrNone) {
  shell(
      "tar cf top.tar top; tar cf dot.tar -C top .; tar cf none.tar -C top sys;"
      "tar cf inside.tar -C top/sys devices bus; tar cPf absolute.tar \"$PWD/top\";"
      "mv top sys; tar czf called-sys --format=pax sys");
  for (const char* name :
       {"top.tar", "dot.tar", "none.tar", "inside.tar", "absolute.tar", "called-sys"}) {
    EXPECT_EQ(captured(name), whole) << name;
  }
}

TEST_F(Snapshot, CompressedTextReads) {
  write_file(scratch / "text", whole);
  shell("gzip text");
  EXPECT_EQ(captured("text.gz"), whole);
}

TEST_F(Snapshot, AReportsOtherFilesLinksAndInnerTreesDoNotDisturb) {
  shell(
      "cd top; mkdir -p proc/sys/kernel var/log containers/one/sys/devices/system/cpu;"
      "echo name > proc/sys/kernel/hostname; head -c 3000000 /dev/zero > var/log/messages;"
      "cp var/log/messages sys/devices/rom; echo 0 > containers/one/sys/devices/system/cpu/online;"
      "mv sys/bus/event_source/devices/software sys/devices/;"
      "ln -s ../../../devices/software sys/bus/event_source/devices/software;"
      "ln -f sys/devices/system/cpu/present sys/devices/system/cpu/possible;"
      "ln -s ../../../../bus/cpu sys/devices/system/cpu/cpu0/subsystem; cd ..; tar cf report top");
  EXPECT_EQ(captured("report"), whole);
  EXPECT_EQ(captured("top"), whole);
}

TEST_F(Snapshot, NoLinkOrDotDotLeadsOut) {
  shell(
      "echo 0-99 > secret; cd top/sys/devices/system/cpu; ln -sf ../../../../../secret present;"
      "ln -sf \"$OLDPWD/secret\" possible; cd \"$OLDPWD\"; tar cf links.tar top secret;"
      "tar rPf links.tar --transform 's|.*|top/sys/devices/../devices/system/cpu/online|' secret;"
      "mkdir live; ln -s /sys live/sys");
  for (const char* name : {"top", "links.tar"}) {
    const auto tree = open_snapshot(scratch / name);
    EXPECT_EQ(tree->read(kCpuFolder + "/present"), std::nullopt) << name;
    EXPECT_EQ(tree->read(kCpuFolder + "/possible"), std::nullopt) << name;
    EXPECT_EQ(tree->read(kCpuFolder + "/online"), "0-3") << name;
  }
  EXPECT_THAT(refusal("live"), HasSubstr("not a machine snapshot"));
}

TEST_F(Snapshot, ATruncatedArchiveIsRefusedEvenBetweenTwoEntries) {
  for (const char* name : {"a.tar", "a.tar.gz", "a.tar.bz2", "a.tar.xz", "a.tar.zst"}) {
    const std::string bytes = snapshot_archive(machine, name);
    for (const std::size_t size : {bytes.size() / 2, bytes.size() / 2048 * 1024}) {
      if (size == 0) continue;
      write_file(scratch / "cut", bytes.substr(0, size));
      EXPECT_THAT(refusal("cut"), AllOf(HasSubstr("/cut: "), HasSubstr("truncated")))
          << name << size;
    }
  }
}

TEST_F(Snapshot, WhatIsNoSnapshotIsRefusedByName) {
  shell("echo hello > text; : > empty; mkdir folder; tar cf other.tar text");
  for (const char* name : {"text", "folder", "other.tar"}) {
    EXPECT_THAT(refusal(name), HasSubstr(name + std::string(": not a machine snapshot")));
  }
  EXPECT_THAT(refusal("empty"), HasSubstr("the file is empty"));
  EXPECT_THAT(refusal("absent"), HasSubstr("No such file"));
  EXPECT_THAT(message_of<InputError>([] { open_snapshot("/dev/urandom"); }),
              HasSubstr("/dev/urandom"));
}

TEST_F(Snapshot, TwoMachinesInOneAreRefused) {
  shell("cp -r top other; tar cf both.tar top other");
  EXPECT_THAT(refusal("both.tar"), HasSubstr("holds 2 machines"));
  EXPECT_THAT(refusal("."), HasSubstr("holds 2 machines"));
}

TEST_F(Snapshot, WhatIsPastALimitIsRefusedFromItsHeader) {
  shell(
      "truncate -s 600M big; tar cSf big.tar big top;"
      "truncate -s 2M top/sys/devices/system/cpu/online; tar cSf file.tar top;"
      "echo perfrig-snapshot 1 > long; truncate -s 65M long");
  EXPECT_THAT(refusal("big.tar"), HasSubstr("limit of 512 MiB"));
  EXPECT_THAT(refusal("file.tar"), HasSubstr("cpu/online is larger than the limit"));
  EXPECT_THAT(refusal("long"), HasSubstr("limit of 64 MiB"));
}

TEST_F(Snapshot, AFolderThatHasASysIsLeftAlone) {
  EXPECT_THROW(save_snapshot(generate_machine({}), scratch / "top"), InputError);
  EXPECT_EQ(captured("top"), whole);
}

TEST(Capture, TakesPmusAndNothingThatIdentifiesTheMachine) {
  MemorySysfs tree = generate_machine({});
  tree.set(kPmuFolder + "/power/events/energy.scale", "2.3e-10");
  for (const char* path : {"devices/system/cpu/cpu0/topology/ppin", "class/dmi/id/product_serial",
                           "firmware/acpi/tables/NFIT", "bus/event_source/devices/power/uevent"}) {
    tree.set(path, "SECRET");
  }
  EXPECT_THAT(
      snapshot_text(capture_machine(tree)),
      AllOf(HasSubstr("energy.scale = 2.3e-10"), HasSubstr("NFIT"), Not(HasSubstr("SECRET"))));
}

TEST(Generator, RefusesImpossibleShapes) {
  EXPECT_THROW(generate_machine({.cores = 0}), InputError);
  EXPECT_THROW(generate_machine({.packages = -1, .cores = -1}), InputError);
  EXPECT_THROW(generate_machine({.packages = 1 << 30, .cores = 1 << 30}), InputError);
  EXPECT_THROW(generate_machine({.offline = CpuMap::of({0})}), InputError);
}

TEST(PublicPmuTrees, OpenThoughTheyHaveNoCpus) {
  SKIP_WITHOUT_TEST_DATA("pmus");
  EXPECT_EQ(
      open_snapshot(*test_data("pmus/snb_ep.tar.gz"))->read(kPmuFolder + "/uncore_cbox_2/cpumask"),
      "0,8");
  EXPECT_THAT(pmu_folders(*open_snapshot(*test_data("pmus/ivb.tar.gz"))),
              ::testing::Contains("cpu"));
}

}  // namespace
}  // namespace perfrig::harness
