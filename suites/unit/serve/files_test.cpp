// What ordinary tools find under /sys and /proc when they are served.
#include "harness/snapshots/generator.h"
#include "suites/unit/serve/inside.h"

namespace perfrig::harness {
namespace {

using ServedFiles = NeedsListener;

// Two packages of 20 CPUs, each a node.
Served on_two_packages(const std::string& script, bool masks = false) {
  const MemorySysfs sysfs = generate_machine({.packages = 2, .cores = 20, .masks = masks});
  return serve({.arguments = {"sh", "-c", script}, .environment = {{"LC_ALL", "C"}}}, sysfs,
               simulated_machine(sysfs));
}

std::string said_by(const std::string& script, bool masks = false) {
  const Finished finished = on_two_packages(script, masks).finished;
  return finished.out + finished.err;
}

TEST_F(ServedFiles, EveryWayToAFileLeadsToTheMachines) {
  for (const char* script :
       {"cat /sys/devices/system/cpu/online", "cat //sys/./devices/system/node/../cpu/online",
        "cat /sys/devices/system/node/node1/cpu39/../online", "cat </sys/devices/system/cpu/online",
        "cd /sys && cat devices/system/cpu/online",
        "cd /sys/devices/system/cpu/cpu39 && cat ../online",
        "cp /sys/devices/system/cpu/online /dev/stdout"}) {
    EXPECT_EQ(said_by(script), "0-39\n") << script;
  }
  EXPECT_EQ(said_by("cd /sys/bus; /bin/pwd; cd /; /bin/pwd; ls -d etc"), "/sys/bus\n/\netc\n");
}

TEST_F(ServedFiles, FoldersListAndWalk) {
  EXPECT_EQ(said_by("find /sys/devices -name core_id | wc -l"), "40\n");
  EXPECT_EQ(said_by("find /sys/devices/system/node -type l | wc -l"), "40\n");
  EXPECT_EQ(said_by("readlink /sys/devices/system/node/node1/cpu20"), "../../cpu/cpu20\n");
  EXPECT_EQ(said_by("ls -lR /sys/devices/system/cpu/cpu39 >/dev/null; ls /sys/devices /sys/class"),
            "/sys/class:\n\n/sys/devices:\nsoftware\nsystem\n");
}

TEST_F(ServedFiles, AListAndItsMaskAreBothThere) {
  for (const bool masks : {false, true}) {
    EXPECT_EQ(said_by("cd /sys/devices/system/cpu/cpu39/topology; cat package_cpus*", masks),
              "ff,fff00000\n20-39\n");
  }
}

TEST_F(ServedFiles, NoneCanBeWrittenAndTheHostsDoNotShowThrough) {
  for (const char* path : {"/sys/devices/system/cpu/online", "/proc/sys/kernel/nmi_watchdog"}) {
    EXPECT_THAT(said_by(std::string(": >>") + path), ::testing::HasSubstr("Permission denied"));
  }
  EXPECT_EQ(said_by("test -e /sys/devices/system/cpu/kernel_max; echo $?"), "1\n");
  EXPECT_EQ(said_by("grep -c ^processor /proc/cpuinfo; nproc; getconf _NPROCESSORS_ONLN"),
            "40\n40\n40\n");
}

TEST_F(ServedFiles, HwlocFindsTheMachineWhateverTheHostsCgroupAllows) {
  SKIP_WITHOUT_PROGRAM("hwloc-calc");
  EXPECT_EQ(said_by("for what in package numa pu; do hwloc-calc -N $what all; done"), "2\n2\n40\n");
}

TEST_F(ServedFiles, OneThatStaysTheHostsIsNoted) {
  EXPECT_THAT(on_two_packages("cat /proc/stat /proc/stat").notes,
              ::testing::ElementsAre("The program opened /proc/stat, which is the host's."));
  EXPECT_THAT(on_two_packages("cat /proc/cpuinfo").notes, ::testing::IsEmpty());
}

TEST_F(ServedFiles, ACpuThatGoesOfflineLeavesTheList) {
  const MemorySysfs sysfs = plain_machine(8);
  SimMachine machine = machine_of(sysfs);
  add_fault(machine, GoesOffline{Cpu{3}});
  if (served_again(sysfs, machine)) return;
  EXPECT_EQ(::sysconf(_SC_NPROCESSORS_ONLN), 8);
  EXPECT_EQ(count_of(open_cycles(3)), kCyclesInAStep / 2);
  EXPECT_EQ(::sysconf(_SC_NPROCESSORS_ONLN), 7);
  EXPECT_EQ(open_cycles(3), -ENODEV);
}

}  // namespace
}  // namespace perfrig::harness
