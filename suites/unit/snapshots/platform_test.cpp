#include <sys/utsname.h>

#include "harness/results/context.h"
#include "harness/sim/machine_files.h"
#include "harness/snapshots/built_in.h"
#include "harness/snapshots/capture.h"
#include "harness/snapshots/generator.h"
#include "harness/snapshots/machine.h"
#include "harness/snapshots/platform_facts.h"
#include "harness/snapshots/snapshot.h"
#include "harness/snapshots/text_snapshot.h"
#include "harness/system/files.h"
#include "perfrig/support/error.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

TEST(TypedFacts, GetTheSpellingOfACapture) {
  const Platform typed = read_platform(MemorySysfs{{"perfrig/cpuid", "genuineintel-06-8f-8"},
                                                   {"perfrig/model_name", "Xeon\u00a0 8480"},
                                                   {"perfrig/kernel",
                                                    "\ufeff"
                                                    "6.8.0-1\r\n"},
                                                   {"perfrig/hypervisor", "kvm"},
                                                   {"perfrig/perf_event_max_stack", "064"}});
  const Platform captured{.model = "Xeon 8480",
                          .cpuid = "GenuineIntel-6-8F-8",
                          .kernel = "6.8.0-1",
                          .hypervisor = "KVM",
                          .settings = {{"perf_event_max_stack", "64"}}};
  EXPECT_EQ(typed, captured);
  EXPECT_EQ(processor_id(MemorySysfs{{"perfrig/cpuid", "0x00000000410FD490"}}),
            "0x00000000410fd490");
  EXPECT_EQ(processor_id(MemorySysfs{{"perfrig/cpuid", "0x004e0202"}}), "0x004e0202");
}

TEST(TypedFacts, OneThatCannotBeIsRefusedByItsFile) {
  for (const auto& [file, text] :
       {std::pair<std::string, std::string>{"perfrig/kernel", "6.1\n6.8"},
        {"perfrig/model_name", std::string(1025, 'x')},
        {"perfrig/perf_event_max_sample_rate", "100,000"}}) {
    MemorySysfs tree;
    tree.set(file, text);
    EXPECT_THAT(message_of<InputError>([&] { read_platform(tree); }), testing::HasSubstr(file));
  }
}

// A dump as other tools write it: a proc/ beside the sys/, with much that names the host.
class DumpWithProc : public ::testing::Test {
 protected:
  DumpWithProc() {
    save_snapshot(generate_machine({.cores = 2}), scratch / "perfrig/");
    const std::string cpu =
        "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 143\nstepping\t: 8\n"
        "model name\t: Xeon 8480 @ 2.00GHz\nflags\t: fpu hypervisor\nSerial\t: SECRET\n";
    write_file(scratch / "perfrig/proc/cpuinfo",
               cpu + "microcode\t: 0x2B\n\n" + cpu + "microcode\t: 44\n");
    write_file(scratch / "perfrig/proc/version", "Linux version 6.8.0-1 (me@SECRET) (gcc) #1\n");
    write_file(scratch / "perfrig/proc/sys/kernel/hostname", "SECRET\n");
    write_file(scratch / "perfrig/proc/sys/kernel/perf_event_paranoid", "4\n");
    write_file(scratch / "perfrig/proc/sys/kernel/perf_event_max_stack", "64\n");
    write_file(scratch / "perfrig/sys/perfrig/hostname", "SECRET\n");
  }

  const ScratchFolder scratch;
  const Platform expected{
      .model = "Xeon 8480",
      .cpuid = "GenuineIntel-6-8F-8",
      .microcode = "0x2b, 0x2c",
      .kernel = "6.8.0-1",
      .hypervisor = "virtual",
      .settings = {{"perf_event_paranoid", "4"}, {"perf_event_max_stack", "64"}}};
};

TEST_F(DumpWithProc, GivesItsPlatformAsAFolderAndAsAnArchive) {
  ASSERT_TRUE(
      run_command({.arguments = {"tar", "cf", "a.tar", "perfrig"}, .directory = scratch.path()})
          .ok());
  for (const char* name : {"perfrig", ".", "a.tar"}) {
    EXPECT_EQ(read_platform(*open_snapshot(scratch / name)), expected) << name;
  }
}

TEST_F(DumpWithProc, EveryFormOfItsCaptureKeepsThePlatformAndNamesNoHost) {
  const MemorySysfs captured = capture_machine(*open_snapshot(scratch / "perfrig"));
  EXPECT_THAT(snapshot_text(captured), ::testing::Not(::testing::HasSubstr("SECRET")));
  for (const char* name : {"text", "a.tar.gz", "folder/"}) {
    save_snapshot(captured, scratch / name);
    EXPECT_EQ(read_platform(*open_snapshot(scratch / name)), expected) << name;
  }
}

TEST_F(DumpWithProc, ItsCaptureReplaysAsThatModel) {
  const MemorySysfs captured = capture_machine(*open_snapshot(scratch / "perfrig"));
  EXPECT_EQ(perf_cpuid(captured), "GenuineIntel-6-8F-8");
  auto files = machine_files(captured, simulated_machine(captured));
  for (const char* line : {"model\t\t: 143\n", "stepping\t: 8\n", "microcode\t: 0x2b\n",
                           "model name\t: Xeon 8480 @ 2.00GHz\n"}) {
    EXPECT_THAT(files["/proc/cpuinfo"], ::testing::HasSubstr(line));
  }
  EXPECT_EQ(files["/proc/sys/kernel/perf_event_max_stack"], "64\n");
}

TEST(Platform, OfASnapshotThatRecordsNoneIsEmptyAndNotTheReaders) {
  EXPECT_EQ(read_platform(generate_machine({})), Platform());
  EXPECT_EQ(machine_key(Platform(), 4), "unknown CPU, 4 CPUs");
}

TEST(Platform, OfTheHostHasItsKernelAndSurvivesACapture) {
  utsname system{};
  ASSERT_EQ(::uname(&system), 0);
  const Platform host = read_platform(*open_live_tree());
  EXPECT_EQ(host.kernel, system.release);
  EXPECT_NE(hypervisor_of(host), Hypervisor::kUnknown);
  EXPECT_EQ(read_platform(parse_text_snapshot(snapshot_text(capture_machine(*open_live_tree())))),
            host);
}

TEST(Platform, ACaptureOfABuiltInMachineKeepsItsCounters) {
  const MemorySysfs captured = capture_machine(*built_in_machine("zen4"));
  EXPECT_EQ(captured.read("perfrig/pmus/amd_df/counters"), "16");
  EXPECT_EQ(captured.read("perfrig/pmus/cpu/per_cycle/0xc1"), "1.8");
}

TEST(Platform, AHypervisorIsKnownByItsOwnName) {
  using enum Hypervisor;
  for (const auto& [name, kind] : {std::pair{"", kUnknown},
                                   {"none", kNoneSeen},
                                   {"KVM", kKvm},
                                   {"Linux KVM Hv", kKvm},
                                   {"TCG", kQemu},
                                   {"xen", kXen},
                                   {"Microsoft Hv", kHyperV},
                                   {"bhyve bhyve", kOther}}) {
    EXPECT_EQ(hypervisor_of({.hypervisor = name}), kind) << name;
  }
}

}  // namespace
}  // namespace perfrig::harness
