// The perf on PATH as a second opinion.
#include <unistd.h>

#include <array>
#include <set>

#include "harness/system/files.h"
#include "harness/system/mounts.h"
#include "perfrig/events/parser.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "suites/cli/stat/driver.h"

namespace perfrig::harness {
namespace {

// perf mounts tracefs unasked, and writes under HOME.
Finished run_real_perf(std::vector<std::string> arguments, const ScratchFolder& home,
                       std::optional<std::string> sysfs = {}) {
  arguments.insert(arguments.begin(), {"perf", "stat"});
  // With a CPU id that it does not know, perf adds no events of its own tables.
  return run_command({.arguments = std::move(arguments),
                      .environment = {{"HOME", home.path()},
                                      {"LC_ALL", "C"},
                                      {"PERF_CPUID", "none-0-0-0"},
                                      {"SYSFS_PATH", std::move(sysfs)}},
                      .before_exec = keep_mounts_private});
}

#define SKIP_WITHOUT_REAL_PERF(home)                                                 \
  SKIP_WITHOUT_PROGRAM("perf");                                                      \
  if (const Finished tried = run_real_perf({"-e", "cs", "true"}, home); !tried.ok()) \
  GTEST_SKIP() << "perf does not count here: " << tried.err

// Type, config, config1 and config2.
using Encoding = std::array<std::uint64_t, 4>;

// `perf stat -vv` prints the fields of each attribute that are not 0, and then makes the call.
std::set<Encoding> encodings_in_log(std::string_view log) {
  const std::map<std::string_view, std::size_t> fields{
      {"type", 0}, {"config", 1}, {"config1", 2}, {"config2", 3}};
  std::set<Encoding> found;
  std::optional<Encoding> current;
  for (const std::string_view line : split(log, '\n')) {
    std::vector<std::string_view> parts = words(line);
    if (line == "perf_event_attr:") current.emplace();
    if (line.starts_with("---") && current) found.insert(*std::exchange(current, {}));
    if (parts.size() > 4 && parts[0] == "{") parts = {parts[2], parts[4]};
    if (!current || parts.size() < 2 || !fields.contains(parts[0])) continue;
    (*current)[fields.at(parts[0])] = std::stoull(std::string(parts[1]), nullptr, 0);
  }
  return found;
}

void expect_perfs_encodings(const std::string& machine, std::string_view texts) {
  SKIP_WITHOUT_TEST_DATA("pmus");
  SKIP_WITHOUT_CPU_WIDE(1);
  const ScratchFolder scratch;
  SKIP_WITHOUT_REAL_PERF(scratch);
  const std::string archive = test_data("pmus/" + machine + ".tar.gz").value();
  ASSERT_TRUE(run_command({.arguments = {"tar", "-xf", archive, "-C", scratch.path()}}).ok());
  const std::string root = scratch / (machine + "/sys");
  const FolderSysfs tree(root);
  EventCatalogue catalogue(tree);
  for (const std::string_view text : words(texts)) {
    std::set<Encoding> ours;
    for (const Event& event : parse_events(text, catalogue)) {
      ours.insert({event.type, event.config, event.config1, event.config2});
    }
    const Finished perf =
        run_real_perf({"-vv", "-a", "-e", std::string(text), "true"}, scratch, root);
    EXPECT_EQ(ours, encodings_in_log(perf.err)) << text << "\n" << perf.err;
  }
}

TEST(AgainstPerf, IvyBridgeEventsAreEncodedAlike) {
  expect_perfs_encodings("ivb", R"(
      cycles instructions:u branch-misses ref-cycles stalled-cycles-frontend cs minor-faults
      L1-dcache-load-misses LLC-stores dTLB-prefetch-misses branch-loads node-misses r1a8 r5301c2:k
      cpu/event=0x3c/ cpu/event=0xc2,umask=1,inv,cmask=16/ cpu/event=0xa3,umask=4,edge=1,any=1/
      cpu/config=0x1234,config1=5,config2=6/ cpu/event=0xb7,umask=1,offcore_rsp=0x3f803c0091/
      cpu/r1a8/ cpu/cache-misses/ cpu/stalled-cycles-frontend/ cpu/event=60,name=clocks/u
      uncore_cbox_1/event=0x34,umask=0x88/ uncore_cbox/clockticks/ cycles,cpu/event=0xc0/)");
}

TEST(AgainstPerf, SandyBridgeUncoreEventsAreEncodedAlike) {
  expect_perfs_encodings("snb_ep", R"(
      uncore_imc_0/cas_count_read/ uncore_imc/cas_count_write/ imc/clockticks/ cas_count_read
      uncore_imc/event=1,thresh=3/ imc_2/cas_count_read,edge/ uncore_qpi_0/event=0x1ff/
      qpi/event=0x102,umask=8/ uncore_qpi_1/drs_data/ txl_flits_active
      uncore_pcu/event=0xb,filter_band0=20,filter_band3=7/ uncore_pcu/event=0x80,occ_sel=3/
      uncore_cbox_3/event=0x35,umask=1,filter_opc=0x182,filter_nid=2/ uncore_ha/event=1,umask=3/
      uncore_r3qpi/event=0x10,inv/)");
}

TEST(AgainstPerf, PageFaultsOfAFixedWorkloadAgreeWithinOnePercent) {
  SKIP_WITHOUT_COUNTING();
  const ScratchFolder home;
  SKIP_WITHOUT_REAL_PERF(home);
  // Each dd touches a buffer too small for a huge page.
  const std::string script =
      "for i in 1 2 3 4 5 6 7 8 9 0 1 2 3 4 5 6 7 8 9 0; do "
      "dd if=/dev/zero of=/dev/null bs=1M count=1 status=none; done";
  std::vector<std::string> arguments{"-x,", "-e", "page-faults", "env", "-i", "sh", "-c", script};
  const double perfs = stat_number(run_real_perf(arguments, home).err);
  arguments.insert(arguments.begin(), "stat");
  EXPECT_NEAR(stat_number(run_perfrig(arguments).err), perfs, perfs / 100);
}

}  // namespace
}  // namespace perfrig::harness
