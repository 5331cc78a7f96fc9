// `perfrig stat -M` and --topdown on the built-in machines, alone and beside perf 7.3.
#include "suites/support/metric_models.h"
#include "suites/support/perf_metrics.h"

namespace perfrig::harness {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class StatMetrics : public testing::Test {
 protected:
  StatMetrics() {
    write_file(tree_ / "arch/x86/mapfile.csv",
               "Family-model,Version,Filename,EventType\n"
               "GenuineIntel-6-8F,v1,server,core\nAuthenticAMD-25-[[:xdigit:]]+,v1,zen,core\n");
    write_file(tree_ / "arch/arm64/mapfile.csv", "0x00000000410fd4f0,v1,arm/v2,core\n");
    write_file(tree_ / "arch/arm64/arm/v2/m.json", metrics_json({{"model", "3"}}));
    write_file(tree_ / "arch/x86/zen/m.json",
               metrics_json({{"model", "2", R"("MetricGroup": "PipelineL1")"}}));
    write_file(tree_ / "arch/x86/server/m.json",
               metrics_json({{"model", "1", R"("MetricGroup": "G")"},
                             {"lost", "absent@x@", R"("MetricGroup": "G")"},
                             {"boxes", R"(aggr_nr(uncore_cha@event=1@))"},
                             {"hertz", "#system_tsc_freq"},
                             {"wide", "#target_cpu"}}));
  }

  static Finished stat(const std::string& machine, const std::string& options) {
    std::vector<std::string> all{"simulate",        "--machine", machine, "--",
                                 perfrig_program(), "stat",      "-x,"};
    for (const std::string_view word : words(options)) all.emplace_back(word);
    all.emplace_back("true");
    return run_perfrig(all);
  }

  Finished from_tree(const std::string& machine, const std::string& options) const {
    return stat(machine, "--metric-only --metrics-file " + tree_.path() + " " + options);
  }

  ScratchFolder tree_;
};

TEST_F(StatMetrics, TheMapfilePicksTheSimulatedMachinesModel) {
  EXPECT_THAT(from_tree("sapphire-rapids", "-a -M model").err, HasSubstr("\n1.00,"));
  EXPECT_THAT(from_tree("zen4", "-a -M model").err, HasSubstr("\n2.00,"));
  EXPECT_THAT(from_tree("neoverse", "-a -M model").err, HasSubstr("\n3.00,"));
  const Finished unknown = from_tree("alder-lake", "-a -M model");
  EXPECT_EQ(unknown.status, 2);
  EXPECT_THAT(unknown.err,
              HasSubstr("no row of mapfile.csv matches the CPU id 'GenuineIntel-6-97"));
}

TEST_F(StatMetrics, TheListingPicksTheModelOfANamedMachineAndElseShowsAll) {
  const auto listed = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"metrics", "-M", "model", "--json", "-"});
    return run_of(run_perfrig(arguments)).metrics;
  };
  for (const std::string& path : {tree_.path(), tree_ / "arch", tree_ / "arch/x86"}) {
    const auto metrics = listed({path, "--machine", "zen4"});
    ASSERT_EQ(metrics.size(), 1);
    EXPECT_EQ(metrics[0].value, 2);
  }
  EXPECT_EQ(listed({tree_ / "arch"}).size(), 3);
}

TEST_F(StatMetrics, AMetricThatCannotBeCountedIsNamedAndFailsOnlyWhereItIsAllOfAnItem) {
  const Finished group = from_tree("sapphire-rapids", "-a -M G");
  EXPECT_EQ(group.status, 0);
  EXPECT_THAT(group.err, AllOf(HasSubstr("no value for lost: "), HasSubstr("\n1.00,nan,")));
  EXPECT_EQ(from_tree("sapphire-rapids", "-a -M model,lost").status, 2);
}

TEST_F(StatMetrics, FactsAreThoseOfTheSimulatedMachineAndOfTheRow) {
  EXPECT_THAT(from_tree("sapphire-rapids", "-a -M boxes,wide").err, HasSubstr("\n8.00,1.00,"));
  EXPECT_THAT(from_tree("sapphire-rapids", "-a --per-socket -M boxes").err, HasSubstr(",4.00,"));
  EXPECT_THAT(from_tree("sapphire-rapids", "-M wide").err, HasSubstr("\n0.00,"));
#ifdef __x86_64__
  EXPECT_THAT(from_tree("sapphire-rapids", "-M hertz").err, HasSubstr("\n2100000000.00,"));
#endif
}

TEST_F(StatMetrics, TopdownNeedsNoFileWhereTheKernelHasItsEvents) {
  EXPECT_THAT(stat("sapphire-rapids", "-C 0 --topdown").err,
              AllOf(HasSubstr("backend_bound"), HasSubstr("\n25.00,6.00,15.00,54.00,")));
  EXPECT_THAT(stat("sapphire-rapids", "-C 0 --td-level 2 --topdown").err,
              HasSubstr("\n4.00,21.00,5.00,1.00,11.00,4.00,31.00,23.00,"));
  const Finished without = stat("zen4", "-a --topdown");
  EXPECT_EQ(without.status, 2);
  EXPECT_THAT(without.err, HasSubstr("with --metrics-file"));
}

TEST_F(StatMetrics, TopdownOfAHybridMachineIsAShareOfOneKindsSlots) {
  EXPECT_THAT(stat("alder-lake", "-a --topdown").err,
              AllOf(HasSubstr("retiring [cpu_atom]"), HasSubstr("retiring [cpu_core]"),
                    Not(HasSubstr("left out"))));
  EXPECT_THAT(stat("alder-lake", "-a --td-level 2").err,
              AllOf(HasSubstr("\n4.00,21.15,5.00,1.00,11.00,4.15,31.00,22.70,"),
                    HasSubstr("only cpu_core has this top-down level")));
}

TEST_F(StatMetrics, TopdownTakesTheFilesLevelOrSaysThatThereIsNone) {
  EXPECT_THAT(from_tree("zen4", "-a --topdown").err,
              AllOf(HasSubstr("\n2.00,"), Not(HasSubstr("GHz"))));
  const Finished deep = from_tree("zen4", "-a --topdown --td-level 3");
  EXPECT_EQ(deep.status, 2);
  EXPECT_THAT(deep.err, HasSubstr("there is no level 3"));
}

TEST_F(StatMetrics, PerfsDefaultNamesWorkBesideAnyFileAndOnEachKindOfCore) {
  EXPECT_THAT(
      from_tree("alder-lake", "-a -M insn_per_cycle").err,
      AllOf(HasSubstr("insn_per_cycle [cpu_atom]"), HasSubstr("insn_per_cycle [cpu_core]")));
  EXPECT_THAT(stat("zen4", "-a -M Default").err,
              AllOf(HasSubstr("cpus_utilized"), HasSubstr("cs_per_second")));
}

TEST_F(StatMetrics, CputypeLeavesOutTheOtherKindsMetrics) {
  EXPECT_THAT(stat("alder-lake", "-a --cputype atom -M insn_per_cycle").err,
              AllOf(HasSubstr("insn_per_cycle"), Not(HasSubstr("cpu_core"))));
}

void expect_perfs_values(const MetricsBesidePerf& both, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const PrintedMetric perfs = both.perfs(name);
    const PrintedMetric ours = both.ours(name, perfs.seconds);
    EXPECT_FALSE(perfs.values.empty()) << perfs.text;
    EXPECT_TRUE(agree(perfs, ours)) << perfs.text << ours.text;
  }
}

TEST(BesidePerf, BuiltInDefaultMetricsHavePerfsValues) {
  SKIP_WITHOUT_PERF("7.3");
  expect_perfs_values(MetricsBesidePerf("odd-hybrid"), {"insn_per_cycle", "cycles_frequency"});
  expect_perfs_values(MetricsBesidePerf("neoverse"),
                      {"cs_per_second", "branch_frequency", "branch_miss_rate", "l1d_miss_rate"});
}

TEST(BesidePerf, ASampleOfLinuxsMetricsHasPerfsValues) {
#ifndef __x86_64__
  GTEST_SKIP() << "only an x86 perf has these machines' metrics";
#endif
  SKIP_WITHOUT_PERF("7.3");
  SKIP_WITHOUT_METRICS("7.3");
  const std::string arch = fetched_metrics("7.3");
  expect_perfs_values(MetricsBesidePerf("sapphire-rapids", arch),
                      {"tma_frontend_bound", "lpm_miss_lat_loc", "CPUs_utilized"});
  expect_perfs_values(MetricsBesidePerf("alder-lake", arch), {"tma_retiring"});
}

}  // namespace
}  // namespace perfrig::harness
