#include "harness/track/units.h"

#include <tuple>

#include "harness/track/direction.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

TEST(Units, BothSidesOfACompoundUnitConvert) {
  for (const auto& [from, to, factor] : std::vector<std::tuple<const char*, const char*, double>>{
           {"us/op", "ns/op", 1000},
           {"ops/ms", "ops/s", 1000},
           {"op/sec", "Operations per second", 1},
           {"Mops/s", "kops/s", 1000},
           {"GiB/s", "MiB/s", 1024},
           {"GB/s", "bytes/ns", 1},
           {"MB/s", "Mbps", 8},
           {"KiB", "B", 1024},
           {"M/sec", "/s", 1e6},
           {"GHz", "MHz", 1000},
           {"frames/min", "frame/s", 1.0 / 60},
           {"kB/op", "B/op", 1000},
           {"J", "mJ", 1000},
           {"msecs", "us", 1000}}) {
    EXPECT_DOUBLE_EQ(unit_factor(from, to).value_or(0), factor) << from << " to " << to;
  }
}

TEST(Units, WhatMeasuresSomethingElseDoesNotConvert) {
  for (const auto& [from, to] :
       std::vector<std::pair<const char*, const char*>>{{"ops/s", "s/op"},
                                                        {"ops/s", "MB/s"},
                                                        {"ns/op", "ns"},
                                                        {"ns/op", "ns/byte"},
                                                        {"reads/s", "writes/s"},
                                                        {"mb", "MB"},
                                                        {"m", "ms"}}) {
    EXPECT_EQ(unit_factor(from, to), std::nullopt) << from << " to " << to;
  }
}

TEST(Direction, RatesThroughputAndIpcAreBetterHigher) {
  for (const auto& [name, unit] :
       std::vector<std::pair<const char*, const char*>>{{"send", "ops/s"},
                                                        {"latency test", "MB/s"},
                                                        {"parse errors", "req/sec"},
                                                        {"a", "Gbps"},
                                                        {"a", "fps"},
                                                        {"a", "IOPS"},
                                                        {"a", "GFLOPS"},
                                                        {"a", "insn per cycle"},
                                                        {"a", "bytes/cycle"},
                                                        {"items_per_second", ""},
                                                        {"writeThroughput", ""},
                                                        {"throughput_mb", ""},
                                                        {"bandwidth", "MB"},
                                                        {"IPC", ""},
                                                        {"ipc p50", ""},
                                                        {"cache_hit_rate", "%"},
                                                        {"requests/s", ""},
                                                        {"ops_sec", ""},
                                                        {"messages/sec mean", ""},
                                                        {"readBytes/s p99", ""},
                                                        {"ops/ms", ""},
                                                        {"score", ""}}) {
    EXPECT_EQ(likely_better(name, unit), Better::kHigher) << name << " in " << unit;
  }
}

TEST(Direction, TimesSizesAndMishapsAreBetterLowerWhateverTheTestIsCalled) {
  for (const auto& [name, unit] :
       std::vector<std::pair<const char*, const char*>>{{"throughput", "ms"},
                                                        {"throughput", "ns/op"},
                                                        {"throughput", "allocs/op"},
                                                        {"a", "errors/s"},
                                                        {"faults", "/s"},
                                                        {"a", "MiB"},
                                                        {"a", "cycles/byte"},
                                                        {"ipc_latency", ""},
                                                        {"time/s", ""},
                                                        {"latency/ms", ""},
                                                        {"errors/s mean", ""},
                                                        {"error_rate", ""},
                                                        {"miss rate", "%"},
                                                        {"throughput test time", ""},
                                                        {"cycles_per_instruction", ""}}) {
    EXPECT_EQ(likely_better(name, unit), Better::kLower) << name << " in " << unit;
  }
}

TEST(Direction, IsNotGuessedFromAPartOfAWordOrAWordOfTwoMeanings) {
  for (const char* name : {"generate", "iterate", "rate_limiter", "ipc_send", "zipcode", "parse"}) {
    EXPECT_EQ(likely_better(name, ""), std::nullopt) << name;
  }
}

}  // namespace
}  // namespace perfrig::harness
