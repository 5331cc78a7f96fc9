#include "perfrig/metrics/facts.h"

#include <cstdlib>

#include "harness/snapshots/generator.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using Literals = std::map<std::string, double>;

TEST(MetricFacts, LiteralsCountTheMachinesUnits) {
  const MemorySysfs sysfs = generate_machine(
      {.packages = 2, .dies = 2, .cores = 3, .threads = 2, .offline = CpuMap::of({23})});
  EXPECT_EQ(read_metric_facts(sysfs, true, std::nullopt).literals,
            (Literals{{"#smt_on", 1},
                      {"#core_wide", 1},
                      {"#num_cpus", 24},
                      {"#num_cpus_online", 23},
                      {"#num_cores", 12},
                      {"#num_dies", 4},
                      {"#num_packages", 2},
                      {"#has_pmem", 0},
                      {"#target_cpu", 1}}));
}

TEST(MetricFacts, WhatATreeDoesNotSayStaysUnknown) {
  const MemorySysfs sysfs{{"bus/event_source/devices/arm/caps/slots", "0x00000000"}};
  EXPECT_EQ(read_metric_facts(sysfs, false, std::nullopt).literals,
            (Literals{{"#core_wide", 0}, {"#has_pmem", 0}, {"#target_cpu", 0}}));
}

TEST(MetricFacts, ReadsSlotsMemoryChipsAndTheMidr) {
  MemorySysfs sysfs = generate_machine({});
  sysfs.set("bus/event_source/devices/armv8_pmuv3_0/caps/slots", "0x00000005");
  sysfs.set("firmware/acpi/tables/NFIT", "");
  sysfs.set("devices/hv_24x7/interface/sockets", "2");
  sysfs.set("devices/hv_24x7/interface/coresperchip", "12");
  sysfs.set("devices/system/cpu/cpu0/regs/identification/midr_el1", "0x00000000410fd493");
  const MetricFacts facts = read_metric_facts(sysfs, false, std::nullopt);
  EXPECT_EQ(facts.literals.at("#slots"), 5);
  EXPECT_EQ(facts.literals.at("#has_pmem"), 1);
  EXPECT_EQ(facts.chips, 2);
  EXPECT_EQ(facts.cores_per_chip, 12);
  EXPECT_TRUE(cpuid_matches("0x410fd493", facts.cpuid));
}

TEST(MetricFacts, AnX86HostGivesItsIdAndATscFrequency) {
#ifndef __x86_64__
  GTEST_SKIP() << "this is not an x86 machine";
#endif
  ::unsetenv("PERF_CPUID");
  MetricFacts facts;
  add_host_facts(facts);
  EXPECT_THAT(facts.cpuid, testing::MatchesRegex(".{12}-[0-9]+-[0-9A-F]+-[0-9A-F]"));
  EXPECT_THAT(facts.literals.at("#system_tsc_freq"),
              testing::AllOf(testing::Gt(2e8), testing::Lt(2e10)));
}

TEST(MetricFacts, PerfCpuidOverridesTheHostsId) {
  ::setenv("PERF_CPUID", "GenuineIntel-6-2A-0", 1);
  MetricFacts facts;
  add_host_facts(facts);
  ::unsetenv("PERF_CPUID");
  EXPECT_EQ(facts.cpuid, "GenuineIntel-6-2A-0");
}

TEST(CpuId, AMidrMatchesItsPartFromThatRevisionOn) {
  EXPECT_TRUE(cpuid_matches("0x410fd490", "0x410fd493"));
  EXPECT_TRUE(cpuid_matches("0x410fd493", "0x411fd490"));
  EXPECT_FALSE(cpuid_matches("0x410fd493", "0x410fd492"));
  EXPECT_FALSE(cpuid_matches("0x410fd490", "0x410fd4f0"));
  EXPECT_FALSE(cpuid_matches("0x410fd490", ""));
}

TEST(CpuId, AnX86IdWithoutASteppingMatchesEveryStepping) {
  EXPECT_TRUE(cpuid_matches("GenuineIntel-6-2a", "GenuineIntel-6-2A-7"));
  EXPECT_TRUE(cpuid_matches("GenuineIntel-6-2A-7", "GenuineIntel-6-2A-7"));
  EXPECT_FALSE(cpuid_matches("GenuineIntel-6-2A-6", "GenuineIntel-6-2A-7"));
  EXPECT_FALSE(cpuid_matches("GenuineIntel-6", "GenuineIntel-6-2A"));
}

}  // namespace
}  // namespace perfrig::harness
