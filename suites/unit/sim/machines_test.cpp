// Built-in machines, and snapshots as machines.
#include <filesystem>

#include "harness/sim/machine_files.h"
#include "harness/snapshots/built_in.h"
#include "harness/snapshots/capture.h"
#include "perfrig/support/file.h"
#include "suites/unit/sim/modelled.h"

namespace perfrig::harness {
namespace {

TEST(BuiltInMachines, AreTheFilesOfTheirFolder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(source_path("machines"))) {
    files[entry.path().stem()] = read_file(entry.path(), kMebibyte);
  }
  std::map<std::string, std::string> built_in;
  for (const BuiltInMachine& machine : built_in_machines()) {
    built_in[std::string(machine.name)] = machine.text;
  }
  EXPECT_EQ(built_in, files);
  EXPECT_THAT(message_of<InputError>([] { open_snapshot("zen"); }),
              testing::HasSubstr("the built-in machines are sapphire-rapids, alder-lake, zen4"));
}

TEST(MachineFiles, NameTheModelAndFillInWhatASnapshotLacks) {
  const Modelled intel("sapphire-rapids", {"paranoid:1"});
  auto files = machine_files(*intel.sysfs, intel.kernel.machine());
  EXPECT_EQ(perf_cpuid(*intel.sysfs), "GenuineIntel-6-8F-8");
  EXPECT_THAT(files["/proc/cpuinfo"],
              testing::HasSubstr("processor\t: 15\nvendor_id\t: GenuineIntel\ncpu family\t: 6\n"
                                 "model\t\t: 143\n"));
  EXPECT_EQ(files["/proc/sys/kernel/nmi_watchdog"], "1\n");
  EXPECT_EQ(files["/proc/sys/kernel/perf_event_paranoid"], "1\n");
  EXPECT_EQ(files["/sys/devices/system/node/online"], "0-3\n");
  const Modelled arm("neoverse");
  EXPECT_THAT(machine_files(*arm.sysfs, arm.kernel.machine())["/proc/cpuinfo"],
              testing::HasSubstr("CPU part\t: 0xd4f\n"));

  const MemorySysfs old{{"devices/system/cpu/cpu0/online", "1"},
                        {"devices/system/cpu/cpu1/online", "0"}};
  files = machine_files(old, simulated_machine(old));
  EXPECT_EQ(perf_cpuid(old), "Simulated-0-0-0");
  EXPECT_EQ(files["/sys/devices/system/cpu/online"], "0\n");
  EXPECT_EQ(files["/sys/devices/system/cpu/possible"], "0-1\n");
  EXPECT_EQ(files["/sys/bus/event_source/devices/software/type"], "1\n");
}

TEST(MachineFiles, CaptureKeepsTheModelOfAnX86) {
  MemorySysfs live = plain_machine(1);
  live.set("devices/system/cpu/modalias", "cpu:type:x86,ven0002fam0019mod00A0:feature:,0000,0001");
  const MemorySysfs captured = capture_machine(live);
  EXPECT_EQ(captured.read("devices/system/cpu/modalias"), "cpu:type:x86,ven0002fam0019mod00A0");
  EXPECT_EQ(perf_cpuid(captured), "AuthenticAMD-25-A0-0");
}

TEST(SimulatedMachine, MalformedFactIsRefusedByName) {
  for (const auto& [file, text] : {std::pair{"perfrig/pmus/cpu/counters", "0"},
                                   {"perfrig/pmus/cpu/counters", "4.5"},
                                   {"perfrig/pmus/cpu/slots_per_cycle", "six"},
                                   {"perfrig/pmus/cpu/per_cycle/0x1", "-1"},
                                   {"perfrig/pmus/cpu/per_cycle/loads", "1"},
                                   {"perfrig/nmi_watchdog", "yes"}}) {
    MemorySysfs tree = plain_machine(2);
    tree.set(file, text);
    EXPECT_THAT(message_of<InputError>([&] { simulated_machine(tree); }), testing::HasSubstr(file));
  }
}

void expect_every_snapshot_counts(const std::string& folder) {
  int tried = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string path = entry.path();
    if (!path.ends_with(".snapshot") && !path.ends_with(".tar.bz2")) continue;
    SCOPED_TRACE(path);
    Modelled m(path);
    const Cpu last = m.kernel.machine().online.back();
    EXPECT_EQ(m.value(m.open("page-faults", number(last))), 9'000 + 12 * number(last));
    ++tried;
  }
  EXPECT_GT(tried, 5);
}

TEST(SimulatedMachine, AnyFixtureServes) {
  expect_every_snapshot_counts(source_path("fixtures/machines"));
}

TEST(SimulatedMachine, AnyOfHwlocsArchivesServes) {
  SKIP_WITHOUT_TEST_DATA("machines");
  expect_every_snapshot_counts(*test_data("machines"));
}

// Were any pass quadratic in the events of a CPU, this would outlast the test's time limit.
TEST(SimulatedMachine, TakesFiftyThousandHardwareEventsOnOneCpu) {
  Modelled m(std::make_unique<MemorySysfs>(plain_machine(1)));
  perf_event_attr attr = m.attr("r1");
  std::vector<int> fds(50'000);
  for (int& fd : fds) {
    attr.config += 0x1000000;
    fd = m.kernel.open(attr, {.cpu = Cpu{0}}, {});
  }
  std::uint64_t running = 0;
  for (const int fd : fds) running += m.read(fd).running;
  for (const int fd : fds) m.kernel.close(fd);
  EXPECT_EQ(running, 8 * Modelled::kSecond);
  EXPECT_EQ(m.kernel.open_descriptors(), 0);
}

}  // namespace
}  // namespace perfrig::harness
